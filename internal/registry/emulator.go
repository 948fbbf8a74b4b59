package registry

import "github.com/rpp-project/rpp/internal/diag"

// EmulatorKind says how an emulator is started and emptied.
type EmulatorKind string

// The kinds of emulator.
const (
	LocalStack    EmulatorKind = "localstack"
	Moto          EmulatorKind = "moto"
	OtherEmulator EmulatorKind = "other"
)

// Emulator is the stand-in for AWS that dry runs apply to. It has an Image to start or a URL, never both.
type Emulator struct {
	Kind  EmulatorKind `json:"kind"`
	Image string       `json:"image,omitempty"`
	URL   string       `json:"url,omitempty"`
	Token SecretARN    `json:"token,omitempty"`
}

var pinnedImage = &format{
	what: "an image with its digest", fix: "Write NAME@sha256:DIGEST. `docker buildx imagetools inspect NAME` shows the digest.",
	longest: 512, pattern: `[a-z0-9][\w./:-]*@sha256:[0-9a-f]{64}`,
}

var emulatorShape = object(
	field{"kind", required, one(oneOf(LocalStack, Moto, OtherEmulator)), "which emulator it is"},
	field{"image", optional, one(pinnedImage), "the container that a plan job starts"},
	field{"url", optional, one(webAddress), "the address of an emulator that is already running"},
	field{"token", optional, one(secretARN), "the secret that holds LocalStack's token"},
)

func (l *loader) emulator(n *node) *Emulator {
	if n == nil || n.is(refused) {
		return nil
	}
	image, url, token := n.get("image"), n.get("url"), n.get("token")
	emulator := &Emulator{Kind: EmulatorKind(n.get("kind").string()), Image: image.string(), URL: url.string(), Token: SecretARN(token.string())}
	switch {
	case emulator.Kind == "":
	case emulator.Kind == OtherEmulator && url == nil:
		l.add(diag.Errorf(n.at, "pipeline.emulator.url is missing, and rpp starts only LocalStack and moto").WithFix("Set url to the emulator's address."))
	case (image == nil) == (url == nil):
		l.add(diag.Errorf(n.at, "pipeline.emulator needs exactly one of image and url").
			WithFix("Set image to start one for each job, or url for one that is already running."))
	case token != nil && (emulator.Kind != LocalStack || image == nil):
		l.add(diag.Errorf(token.at, "pipeline.emulator.token is only for a LocalStack that rpp starts").WithFix("Remove it."))
	}
	return emulator
}
