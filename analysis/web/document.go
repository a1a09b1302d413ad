package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// The scripts share one scope, and run in the order of their names, with start.js last.
//
//go:embed assets/*.js assets/*.css document.html start.js
var assets embed.FS

var document = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(assets, "document.html")) })

func joined(patterns ...string) []byte {
	var all []byte
	for _, pattern := range patterns {
		names, _ := fs.Glob(assets, pattern) // embedded files cannot fail
		for _, name := range names {
			text, _ := assets.ReadFile(name)
			all = append(all, text...)
		}
	}
	return all
}

// setup is the script's Setup.
type setup struct {
	Views   []string `json:"views"`
	Saved   []byte   `json:"saved"` // the single file's answers, as gzipped JSON
	Details []string `json:"details"`
}

func (r *Report) writeDocument(w io.Writer, s setup) error {
	for _, part := range r.parts {
		s.Views = append(s.Views, part.Views...)
	}
	script := append([]byte(`"use strict";`), joined("assets/*.js", "start.js")...)
	digest := sha256.Sum256(script)
	// Whatever a name in the run holds, only this script runs, and it reaches no other server.
	policy := fmt.Sprintf("default-src 'none'; script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data:; connect-src 'self' data:; base-uri 'none'; form-action 'none'",
		base64.StdEncoding.EncodeToString(digest[:]))
	return document().Execute(w, map[string]any{
		"Title": r.title, "Policy": policy, "Setup": s, "Style": template.CSS(joined("assets/*.css")), "Script": template.JS(script),
	})
}

// WriteHTML writes the report as one file that needs no server. A large run loses
// detail there, and the page says how much.
func (r *Report) WriteHTML(w io.Writer) error {
	var s setup
	answers := map[string]any{}
	keep := func(question string, args page.Args) (any, error) {
		answer, err := r.questions[question](args)
		if err == nil {
			answers[args.Key(question)] = answer
		}
		return answer, err
	}
	for _, part := range r.parts {
		if part.Save == nil {
			continue
		}
		if detail, err := part.Save(keep); err != nil {
			return err
		} else if detail != "" {
			s.Details = append(s.Details, detail)
		}
	}
	var saved bytes.Buffer
	zipper := gzip.NewWriter(&saved)
	if err := cmp.Or(json.NewEncoder(zipper).Encode(answers), zipper.Close()); err != nil {
		return err
	}
	s.Saved = saved.Bytes()
	return r.writeDocument(w, s)
}
