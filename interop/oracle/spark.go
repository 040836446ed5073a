package oracle

import "path/filepath"

const pyspark = "pyspark==4.3.0"

// SparkEnv returns the variables, as "NAME=value", with which a client finds Spark's own
// distribution and its spark-submit.
func SparkEnv() ([]string, error) {
	dir, err := cached("pyspark", []byte(pyspark), func(dir string) error {
		venv := filepath.Join(dir, "venv")
		return runAll(
			[]string{"python3", "-m", "venv", venv},
			[]string{filepath.Join(venv, "bin", "pip"), "install", "-q", "--no-compile", "--no-deps", "--target", dir, pyspark},
		)
	})
	return []string{"SPARK_HOME=" + filepath.Join(dir, "pyspark"), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_SCALA_VERSION=2.13"}, err
}
