// Package console tests the HTTP API of the built program, and its pages in headless Chromium.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/millrace-db/millrace/tests/program"
)

func TestMain(m *testing.M) { program.Main(m) }

// tab works a page as a person does, by mouse and keyboard. Each step waits until what it needs is there.
type tab struct {
	t    *testing.T
	ctx  context.Context
	root string

	mu sync.Mutex
	// faults has the exceptions that no script caught, and what the page's policy refused.
	faults []string
}

func openTab(t *testing.T, root string) *tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("needs Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(1440, 900))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	b := &tab{t: t, root: root}
	b.ctx, stop = chromedp.NewContext(allocator, chromedp.WithListener(b.listen))
	t.Cleanup(func() {
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.faults != nil {
			t.Errorf("the page had faults:\n%s", strings.Join(b.faults, "\n"))
		}
	})
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(root))
	return b
}

func (b *tab) listen(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprint(e.ExceptionDetails.Text, " ", e.ExceptionDetails.Exception.Description))
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.faults = append(b.faults, e.Entry.Text)
		}
	}
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	program.Check(b.t, chromedp.Do(b.ctx, actions...))
}

// await evaluates a function in the page until it gives something other than null.
func await[T any](b *tab, function string, arguments ...any) T {
	b.t.Helper()
	encoded, _ := json.Marshal(append([]any{}, arguments...))
	for deadline := time.Now().Add(program.Patience); ; time.Sleep(25 * time.Millisecond) {
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]T](fmt.Sprintf("[(%s)(...%s)].filter(x => x != null)", function, encoded)))
		if err == nil && len(found) > 0 {
			return found[0]
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("waited in vain for %s (%v). The page says:\n%s", encoded, err, text)
		}
	}
}

// locate finds the middle of the last enabled element that has some text, within the dialog if one is open.
const locate = `(selector, text) => {
	const within = [...document.querySelectorAll("dialog[open]")].pop() ?? document;
	const found = [...within.querySelectorAll(selector)].findLast(e => e.checkVisibility() && !e.disabled && e.textContent.includes(text));
	if (!found) return null;
	found.scrollIntoView({block: "nearest"});
	const box = found.getBoundingClientRect();
	return [box.x + box.width / 2, box.y + box.height / 2];
}`

func (b *tab) see(selector, text string) (x, y float64) {
	b.t.Helper()
	point := await[[]float64](b, locate, selector, text)
	return point[0], point[1]
}

// aim lets the next click through only if it lands on an element with some text, and says in isHit whether it did.
const aim = `(selector, text) => {
	window.aiming?.abort();
	window.aiming = new AbortController();
	window.isHit = false;
	return addEventListener("click", event => {
		window.isHit = event.target.closest(selector)?.textContent.includes(text) ?? false;
		if (!isHit) event.preventDefault(), event.stopPropagation();
	}, {capture: true, once: true, signal: aiming.signal}) ?? true;
}`

// click tries again, as a person would, if what was loading meanwhile has moved the element from under the mouse.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	for range 5 {
		await[bool](b, aim, selector, text)
		if b.do(chromedp.MouseClickXY(b.see(selector, text))); await[bool](b, `() => window.isHit !== false`) {
			return
		}
	}
	b.t.Fatalf("something is in the way of %s with %q", selector, text)
}

func (b *tab) press(label string) {
	b.t.Helper()
	b.click("button", label)
}

// confirm presses a dialog's main button, and waits until it has done its work.
func (b *tab) confirm() {
	b.t.Helper()
	b.click("dialog footer .primary", "")
	await[bool](b, `() => document.querySelector("dialog") ? null : true`)
}

func (b *tab) visit(title string) {
	b.t.Helper()
	b.click("nav a", title)
	b.see("h1", title)
}

// enter types over what a field has.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	await[bool](b, `() => (document.activeElement.select(), true)`)
	b.do(chromedp.KeyEvent(strings.ReplaceAll(text, "\n", "\r")))
}

// choose picks an option without the mouse, since a headless browser opens no list.
func (b *tab) choose(name, value string) {
	b.t.Helper()
	await[bool](b, `(name, value) => {
		const list = document.getElementsByName(name)[0];
		const option = [...list?.options ?? []].find(o => o.value === value || o.text === value);
		if (!option) return null;
		option.selected = true;
		["input", "change"].forEach(type => list.dispatchEvent(new Event(type, {bubbles: true})));
		return true;
	}`, name, value)
}

// connect drags from the port of one node of the canvas to another node.
func (b *tab) connect(from, to string) {
	b.t.Helper()
	port := await[[]float64](b, `name => {
		const box = [...document.querySelectorAll(".node")].find(n => n.querySelector("strong").textContent === name)?.querySelector(".port").getBoundingClientRect();
		return box && [box.x + box.width / 2, box.y + box.height / 2];
	}`, from)
	x, y := b.see(".node strong", to)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, port[0], port[1], chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b *tab) runSQL(sql string) {
	b.t.Helper()
	b.enter(".editor textarea", sql)
	b.click("button.primary", "Run")
}

// seeRow waits for a row of a result.
func (b *tab) seeRow(values ...string) {
	b.t.Helper()
	await[bool](b, `(...values) => [...document.querySelectorAll(".result tbody tr")].some(
		row => values.every((value, i) => row.cells[i]?.textContent === value)) || null`, anySlice(values)...)
}

func anySlice(values []string) (all []any) {
	for _, value := range values {
		all = append(all, value)
	}
	return all
}

func (b *tab) signIn(role, password string) {
	b.t.Helper()
	b.enter("[name=role]", role)
	b.enter("[name=password]", password)
	b.press("Sign in")
}
