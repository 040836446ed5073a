package oracle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const lintVersion = "2.16.0"

// debianPackages maps each command that tests or benchmarks run to the package that has it.
var debianPackages = map[string]string{
	"bzip2":                  "bzip2",
	"chromium":               "chromium",
	"igzip":                  "isal",
	"kinit":                  "krb5-user",
	"/usr/sbin/krb5kdc":      "krb5-kdc",
	"/usr/sbin/kadmin.local": "krb5-admin-server",
	"lbzip2":                 "lbzip2",
	"libdeflate-gzip":        "libdeflate-tools",
	"lz4":                    "lz4",
	"lzop":                   "lzop",
	"time":                   "time",
	"mawk":                   "mawk",
	"pigz":                   "pigz",
	"setfacl":                "acl",
	"zstd":                   "zstd",
}

// InstallCommands installs, with apt-get, those of the command-line oracles that are missing.
func InstallCommands() error {
	var missing []string
	for command, name := range debianPackages {
		if _, err := exec.LookPath(command); err != nil {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	apt := []string{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qy", "-o", "DPkg::Lock::Timeout=300"}
	if os.Geteuid() != 0 {
		apt = slices.Insert(apt, 0, "sudo")
	}
	err := runAll(slices.Concat(apt, []string{"update"}), slices.Concat(apt, []string{"install", "--no-install-recommends"}, missing))
	if err != nil {
		return fmt.Errorf("install %v with your package manager: %w", missing, err)
	}
	return nil
}

// Linter returns the path of the pinned golangci-lint.
func Linter() (string, error) {
	dir, err := cached("golangci-lint", []byte(lintVersion), func(dir string) error {
		return runAll([]string{
			"env", "GOBIN=" + filepath.Join(dir, "bin"),
			"go", "install", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v" + lintVersion,
		})
	})
	return filepath.Join(dir, "bin", "golangci-lint"), err
}

// VenvProgram returns the path of a program, such as "python" or "ruff", in a virtual environment
// that has interop/python/requirements.txt installed.
func VenvProgram(name string) (string, error) {
	requirements, err := Path("interop", "python", "requirements.txt")
	if err != nil {
		return "", err
	}
	key, err := os.ReadFile(requirements)
	if err != nil {
		return "", err
	}
	dir, err := cached("venv", key, func(dir string) error {
		return runAll(
			[]string{"python3", "-m", "venv", dir},
			[]string{filepath.Join(dir, "bin", "pip"), "install", "-q", "--no-compile", "-r", requirements},
		)
	})
	return filepath.Join(dir, "bin", name), err
}

// Python returns a command that runs script, a path from the top of the checkout, in the virtual
// environment.
func Python(script string, args ...string) (*exec.Cmd, error) {
	python, err := VenvProgram("python")
	if err != nil {
		return nil, err
	}
	path, err := Path(script)
	if err != nil {
		return nil, err
	}
	return exec.Command(python, append([]string{path}, args...)...), nil
}
