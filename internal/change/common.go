package change

import (
	"regexp"
	"slices"
	"strings"
)

// commonWords stand all over plans and errors, so masking one would hide little and garble much.
var commonWords = func() map[string]bool {
	words := map[string]bool{}
	for _, word := range strings.Fields(`
		true false null none yes no on off enabled disabled default main master primary secondary replica standard
		prod production stage staging dev development test testing sandbox demo example local global public private
		admin administrator root user users username login guest owner service system app application api web server client
		password passwd pass secret secrets token key keys credentials auth access id arn name names value values type
		host hostname endpoint address url uri port path region zone account version label tag tags description
		db dbname database engine cluster instance identifier schema table bucket queue topic role policy group
		postgres postgresql mysql mariadb aurora oracle sqlserver redis mongo mongodb docdb localhost ssl tls http https tcp udp
		string number bool list map object data resource module output input variable provider terraform state plan apply
		error warning create update delete change read write allow deny action effect principal statement condition sid
		100 128 200 256 300 365 400 403 404 443 500 512 600 900
		base64 utf-8 0.0.0.0/0 ::/0 2012-10-17 application/json`) {
		words[word] = true
	}
	return words
}()

var (
	awsRegion = regexp.MustCompile(`^[a-z]{2}(?:-gov)?-(?:north|south|east|west|central){1,2}-\d[a-z]?$`)
	// secretField matches a field whose value is a secret, however plain.
	secretField = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|pin|credential|auth`)
	portField   = regexp.MustCompile(`(?i:^|_|-)(?i:ports?)$|Ports?$`)
	namePart    = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[^_-]`)
)

func isCommon(text string) bool {
	return commonWords[strings.ToLower(text)] || awsRegion.MatchString(text)
}

// isCommonName reports whether a key is made of common words alone, as db_password and apiKey are.
func isCommonName(key string) bool {
	return isCommon(key) || !slices.ContainsFunc(namePart.FindAllString(key, -1), func(part string) bool { return !isCommon(part) })
}

// isHarmless tells the fields of a sensitive document that give nothing away, such as an engine's name or a port.
func isHarmless(field, value string) bool {
	return field != "" && !secretField.MatchString(field) && (isCommon(value) || portField.MatchString(field) && len(value) <= len("65535"))
}
