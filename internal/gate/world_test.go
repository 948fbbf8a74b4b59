package gate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// world is what really happened to one pull request and one workspace. It uses none of the gate's types, and knows
// what the gate cannot: which pushes GitHub forgot, which comment versions were edited, and what each reviewer really saw.
type world struct {
	random *rand.Rand
	story  []string
	second int

	// The registry.
	owners, security, writers []string
	approvals                 int
	escalates, planByWriters  bool
	paused                    bool
	terms                     int
	afterMerge, noApprovals   bool
	// onCall is the emergency team, which counts only with hasEmergency.
	onCall       []string
	hasEmergency bool

	// The pull request.
	author                        string
	fork, closed, draft, sideBase bool
	commits                       []*commit
	pushes                        []push
	screens                       []*screen
	reviews                       []*review
	requests                      []order
	checksFail, upstreamWaits     bool
	// borrowed is set when no contributor changed the workspace.
	borrowed bool
	request  request
	// merged is the second of the merge, or zero.
	merged                    int
	stageWaits, ownersAreTold bool

	// The rest of the repository.
	baseChanges, state, applies, serial int
	holder                              int
	holderOpen, holderRunning           bool
	callerLacksPush                     bool
}

const thisPull, otherPull = 7, 8

type commit struct {
	name string
	// code and base stand for the workspace's files: the branch's own edits, and the base's edits that it has.
	code, base int
	// gone is set when GitHub no longer serves it.
	gone bool
}

func (c *commit) sameInputs(other *commit) bool { return c.code == other.code && c.base == other.base }

type push struct {
	by                    string
	second                int
	from, to              *commit
	cleanMerge, forgotten bool
	// anonymous is set when GitHub lists the push without its pusher.
	anonymous bool
}

// request is an `rpp replace` or an `rpp destroy`. The zero one is none.
type request struct {
	id   int
	verb verb
	by   string
}

type plan struct {
	id                    int
	of                    *commit
	state, terms, applies int
	expired               bool
	request               request
}

func (p *plan) sameChanges(other *plan) bool {
	return other != nil && p.of.sameInputs(other.of) && p.state == other.state && p.request.verb == other.request.verb
}

// deletes says which plans the escalation rule matches.
func (p *plan) deletes() bool { return (p.of.code+p.state)%2 == 0 || p.request.verb != "" }

// leavesCode says which plans destroy what the head still has code for.
func (p *plan) leavesCode() bool { return p.request.verb == toDestroy && p.of.code%3 != 1 }

// screen is one version of the plan comment that rpp wrote.
type screen struct {
	second, comment int
	plan            *plan
	// tampered is the second in which someone else last edited or deleted it, or zero.
	tampered          int
	restored, deleted bool
	// hidden is the second in which someone last hid it, or zero.
	hidden int
}

type review struct {
	by                  string
	second              int
	approves, dismissed bool
	// named is the commit that GitHub gives for it, and saw is the plan that was really on the screen.
	named *commit
	saw   *plan
}

// order is a command, with the head and the plan that its writer really had before them.
type order struct {
	verb   verb
	by     string
	second int
	names  []string
	head   *commit
	saw    *plan
}

func (o order) deletes() bool { return o.verb == toReplace || o.verb == toDestroy }

// verb is how an apply, or a plan that deletes, is asked for.
type verb string

const (
	byComment   verb = "apply"
	byEmergency verb = "emergency"
	byMerge     verb = "merge"
	toReplace   verb = "replace"
	toDestroy   verb = "destroy"
)

const bot = "renovate[bot]"

// queue merges in nobody's name.
const queue = ""

var everyone = []string{"dev", "lead", "senior", "auditor", "outsider", "dual", bot}

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 4)), second: 1, approvals: 1,
		owners: []string{"dev", "lead", "senior", "dual"}, security: []string{"auditor", "dual"},
		writers: []string{"dev", "lead", "senior", "auditor"}, onCall: []string{"auditor", "senior", bot},
	}
	w.escalates, w.borrowed = w.chance(30), w.chance(20)
	if w.chance(15) {
		w.approvals = 2
	}
	w.author = w.pick("dev", "dev", "dev", "outsider", bot)
	creator := w.author
	if w.chance(10) {
		creator = w.pick(everyone...)
	}
	w.note("%s opens; %d approvals, escalation %t, borrowed %t", w.author, w.approvals, w.escalates, w.borrowed)
	w.moveHead(creator, w.newCommit(1, 0), false)
	return w
}

func (w *world) chance(percent int) bool      { return w.random.IntN(100) < percent }
func (w *world) pick(logins ...string) string { return logins[w.random.IntN(len(logins))] }
func (w *world) head() *commit                { return w.pushes[len(w.pushes)-1].to }

func (w *world) note(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf("%3d s  ", w.second)+fmt.Sprintf(format, args...))
}

// tick lets time pass, but for a tie now and then.
func (w *world) tick() {
	if !w.chance(10) {
		w.second++
	}
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) newCommit(code, base int) *commit {
	made := &commit{name: fmt.Sprintf("c%d", w.next()), code: code, base: base}
	w.commits = append(w.commits, made)
	return made
}

func (w *world) moveHead(by string, to *commit, cleanMerge bool) {
	made := push{by: by, second: w.second, to: to, cleanMerge: cleanMerge, forgotten: w.chance(2), anonymous: w.chance(1)}
	if len(w.pushes) > 0 {
		made.from = w.head()
	}
	to.gone = false
	w.pushes = append(w.pushes, made)
	w.note("%s pushes %+v; clean merge %t, forgotten %t, anonymous %t", by, *to, cleanMerge, made.forgotten, made.anonymous)
}

func (w *world) lastScreen() *screen {
	if len(w.screens) == 0 {
		return nil
	}
	return w.screens[len(w.screens)-1]
}

func (w *world) onScreen() *plan {
	if last := w.lastScreen(); last != nil && last.tampered == 0 {
		return last.plan
	}
	return nil
}

func (w *world) show(shown *plan) {
	next := &screen{second: w.second, plan: shown, comment: w.next()}
	if last := w.lastScreen(); last != nil && !last.deleted {
		next.comment = last.comment
	}
	w.screens = append(w.screens, next)
	w.note("rpp shows %+v", shown)
}

func (w *world) order(by string) order {
	given := order{verb: byComment, by: by, second: w.second, head: w.head(), saw: w.onScreen()}
	w.note("%s writes a command", by)
	return given
}

func toggled(members []string, login string) []string {
	if i := slices.Index(members, login); i >= 0 {
		return slices.Delete(members, i, i+1)
	}
	return append(members, login)
}
