// Package hadoopauth proves to Hadoop's servers who the caller is: by a plain user name, by
// Kerberos or by a delegation token, over SASL or HTTP.
//
// Its errors never wrap fs.ErrNotExist: a missing keytab must not pass for a missing file on the
// cluster.
package hadoopauth

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/bale/bale/internal/hadoopconf"
)

// An Identity is the caller's set of credentials.
type Identity struct {
	// Secure is set if the configuration or a keytab asks for Kerberos.
	Secure bool
	// Proxy is the user on whose behalf the caller acts, unless it has a token; usually empty.
	Proxy  string
	conf   *hadoopconf.Conf
	user   string
	tokens []Token
	krb    kerberos
}

// Login gathers the credentials that the environment offers. It contacts no server. keytab and
// principal may be empty.
func Login(conf *hadoopconf.Conf, getenv func(string) string, keytab, principal string) (*Identity, error) {
	if principal != "" && keytab == "" {
		return nil, errors.New("--principal needs --keytab")
	}
	id := &Identity{
		Secure: keytab != "" || strings.EqualFold(conf.Get("hadoop.security.authentication"), "kerberos"),
		Proxy:  getenv("HADOOP_PROXY_USER"),
		conf:   conf,
		user:   getenv("HADOOP_USER_NAME"),
		krb:    kerberos{getenv: getenv, keytab: keytab, principal: principal},
	}
	if id.user == "" {
		id.user = getenv("USER")
		if u, err := user.Current(); err == nil {
			id.user = u.Username
		}
	}
	// A keytab is an explicit choice of who to be, so it outranks inherited tokens.
	if file := getenv("HADOOP_TOKEN_FILE_LOCATION"); file != "" && keytab == "" {
		data, err := os.ReadFile(file)
		if err == nil {
			id.tokens, err = parseTokens(data)
		}
		if err != nil {
			return nil, fmt.Errorf("HADOOP_TOKEN_FILE_LOCATION=%s: %s", file, err.Error())
		}
	}
	return id, nil
}

// User returns the name under which a cluster carries out calls. token is the one in use, or nil.
func (id *Identity) User(token *Token) (string, error) {
	if token == nil && id.Proxy != "" {
		return id.Proxy, nil
	}
	return id.RealUser(token)
}

// RealUser is User without regard to Proxy.
func (id *Identity) RealUser(token *Token) (string, error) {
	name := id.user
	var err error
	switch {
	case token != nil:
		name, err = token.owner()
	case id.Secure:
		name, err = id.krb.name()
	}
	if err != nil {
		return "", err
	}
	return shortName(name, id.conf.Get("hadoop.security.auth_to_local")), nil
}

// Token returns the token of one of the kinds for one of the services, or nil. A service given as
// host:port also matches tokens that name the host by its address.
func (id *Identity) Token(kinds []string, services ...string) *Token {
	for i, t := range id.tokens {
		if slices.Contains(kinds, t.Kind) && slices.ContainsFunc(services, t.serves) {
			return &id.tokens[i]
		}
	}
	return nil
}

func (t Token) serves(service string) bool {
	if t.Service == service {
		return true
	}
	host, port, err := net.SplitHostPort(service)
	tokenHost, tokenPort, _ := net.SplitHostPort(t.Service)
	if err != nil || port != tokenPort {
		return false
	}
	addresses, _ := net.LookupHost(host)
	return slices.Contains(addresses, tokenHost)
}

// hostNames reports whether name is host, or the name that host's address resolves back to. That
// is what Hadoop puts in place of _HOST.
func hostNames(host, name string) bool {
	if strings.EqualFold(host, name) {
		return true
	}
	return strings.EqualFold(canonicalName(host), name)
}

func canonicalName(host string) string {
	var name string
	if addresses, _ := net.LookupHost(host); len(addresses) > 0 {
		if names, _ := net.LookupAddr(addresses[0]); len(names) > 0 {
			name = strings.TrimSuffix(names[0], ".")
		}
	}
	return strings.ToLower(cmp.Or(name, host))
}
