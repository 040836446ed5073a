package hadoopauth

import (
	"bytes"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"

	"github.com/bale/bale/internal/hadoopconf"
)

// The exchange is the example in section 4 of RFC 2831.
func TestDigestMatchesTheRFC(t *testing.T) {
	for proof, want := range map[string]error{"ea40f60335c427b5527b84dbabcdfffd": nil, "00": errUnproven} {
		d := &digest{user: "chris", password: "secret", uri: "imap/elwood.innosoft.com", cnonce: "OA6MHXh6VqTrRk", accepted: []Protection{Authentication}}
		response, err := d.Step([]byte(`realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`))
		if err != nil || !bytes.Contains(response, []byte("response=d388dad90d4bbd760a152321f2143af7")) {
			t.Fatalf("answered %s, %v", response, err)
		}
		_, _ = d.Step([]byte("rspauth=" + proof))
		if _, err := d.Finish(); !errors.Is(err, want) {
			t.Errorf("with the proof %s: got %v, want %v", proof, err, want)
		}
	}
}

func TestNeverSettlesForLessProtection(t *testing.T) {
	accepted, err := Protections([]string{"INTEGRITY"})
	if err != nil || !slices.Equal(accepted, []Protection{Integrity, Privacy}) {
		t.Fatalf("accepts %v, %v", accepted, err)
	}
	if _, err := Digest("u", nil, "/", accepted).Step([]byte(`nonce="n",qop="auth"`)); !errors.Is(err, errWeakProtection) {
		t.Errorf("got %v", err)
	}
}

func TestDigestLayerNoticesDamage(t *testing.T) {
	for _, chosen := range []Protection{Integrity, Privacy} {
		d := &digest{chosen: chosen, session: []byte("key")}
		layer := &digestLayer{out: d.direction("same"), in: d.direction("same")}
		for _, damage := range []byte{0, 1} {
			token, _ := layer.Wrap([]byte("message"))
			if bytes.Contains(token, []byte("message")) != (chosen == Integrity) {
				t.Errorf("protection %d gives %q", chosen, token)
			}
			token[0] ^= damage
			if _, err := layer.Unwrap(token); (err != nil) != (damage != 0) {
				t.Errorf("protection %d, damage %d: %v", chosen, damage, err)
			}
		}
	}
}

func TestShortNames(t *testing.T) {
	const rules = `RULE:[2:$1@$0](nn@CORP\.COM)s/.*/hdfs/
		RULE:[1:$1@$0](.*@AD\.COM)s/@.*///L
		RULE:[2:$1-$2](etl-.*)s/(.*)-(.)\..*/$2$1/
		DEFAULT`
	for principal, want := range map[string]string{
		"nn/host@CORP.COM": "hdfs", "Ann@AD.COM": "ann", "Ann@CORP.COM": "Ann", "etl/a.corp@X": "aetl", "yarn/host@CORP.COM": "yarn", "Bob": "Bob",
	} {
		if got := shortName(principal, rules); got != want {
			t.Errorf("%s is %q, want %q", principal, got, want)
		}
	}
}

func tokenFile(tokens ...Token) []byte {
	data := []byte{'H', 'D', 'T', 'S', 0, byte(len(tokens))}
	for _, token := range tokens {
		fields, _ := base64.RawURLEncoding.DecodeString(token.URLString())
		data = append(append(data, "\x05alias"...), fields...)
	}
	return data
}

func TestPicksTheTokenOfTheService(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	data := tokenFile(Token{Kind: "HDFS", Service: "ha-hdfs:other"}, Token{Kind: "YARN", Service: "ha-hdfs:prod"},
		Token{Identifier: []byte("\x00\x0bann@EXAMPLE"), Kind: "HDFS", Service: "ha-hdfs:prod"})
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	id, err := Login(new(hadoopconf.Conf), func(name string) string { return map[string]string{"HADOOP_TOKEN_FILE_LOCATION": file}[name] }, "", "")
	if err != nil {
		t.Fatal(err)
	}
	if user, err := id.User(id.Token([]string{"HDFS"}, "ha-hdfs:prod")); user != "ann" {
		t.Errorf("acting as %q, %v", user, err)
	}
	if token := id.Token([]string{"HDFS"}, "ha-hdfs:third"); token != nil {
		t.Errorf("would hand %v to another service", token)
	}
	if _, err := parseTokens(data[:len(data)-1]); err == nil {
		t.Error("a truncated file was accepted")
	}
}

func TestKerberosFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"krb5.conf": "include " + dir + "/more\n[realms]\nA = {\nkdc = 127.0.0.1:1\n}\n",
		"more":      "[libdefaults]\ndefault_realm = B\n[realms]\nB = {\nkdc = 127.0.0.1:2\n}\n",
		"ticket":    "\x05",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"KRB5_CONFIG": dir + "/krb5.conf", "KRB5CCNAME": "FILE:" + dir + "/ticket"}
	if conf, err := loadKrb5Conf(env["KRB5_CONFIG"]); err != nil || conf.LibDefaults.DefaultRealm != "B" || len(conf.Realms) != 2 {
		t.Errorf("loaded %+v, %v", conf, err)
	}
	k := kerberos{getenv: func(name string) string { return env[name] }}
	if _, err := k.name(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a truncated ticket cache gave %v", err)
	}
}

// FuzzParsers feeds each parser of this package what a file or a server might hold.
func FuzzParsers(f *testing.F) {
	f.Add(tokenFile(Token{Identifier: []byte("\x00\x03ann"), Kind: "HDFS"}))
	f.Add([]byte("HDTS\x01\x06\x0a\x04\x12\x02\x0a\x00"))
	f.Add([]byte(`realm="r",nonce="n",qop="auth,auth-conf",cipher="rc4"`))
	f.Add([]byte("\x05\x04\x03\xff\x00\x00\x00\x1c" + strings.Repeat("\x00", 60)))
	f.Fuzz(func(t *testing.T, data []byte) {
		tokens, _ := parseTokens(data)
		for _, token := range tokens {
			_, _ = token.owner()
		}
		accepted := []Protection{Privacy, Authentication}
		for _, m := range []Mechanism{
			Digest("user", []byte("secret"), "/", accepted),
			&gss{accepted: accepted, cipher: crypto.Aes128CtsHmacSha96{}, key: make([]byte, 16)},
		} {
			_, _ = m.Step(data)
			_, _ = m.Step(data)
			if _, err := m.Finish(); err == nil {
				t.Errorf("%T took %q for a proof", m, data)
			}
		}
	})
}
