// Checks checkpoints and proofs with Go's sumdb packages.
// It reads one request as JSON, and writes "ok" or the fault for each case.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type request struct {
	Origin    string
	PublicKey []byte
	Cases     []proof
}

// A proof is of consistency if it has an older checkpoint, and of inclusion otherwise.
type proof struct {
	Checkpoint string
	Older      string
	Index      int64
	Leaf       []byte
	Path       []tlog.Hash
}

func open(checkpoint string, verifier note.Verifier) (tlog.Tree, error) {
	signed, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	if err != nil {
		return tlog.Tree{}, err
	}
	origin, rest, _ := strings.Cut(signed.Text, "\n")
	if origin != verifier.Name() {
		return tlog.Tree{}, errors.New("wrong origin")
	}
	// ParseTree knows only the origin of Go's own log.
	return tlog.ParseTree([]byte("go.sum database tree\n" + rest))
}

func check(p proof, verifier note.Verifier) error {
	tree, err := open(p.Checkpoint, verifier)
	if err != nil {
		return err
	}
	if p.Older == "" {
		return tlog.CheckRecord(p.Path, tree.N, tree.Hash, p.Index, tlog.RecordHash(p.Leaf))
	}
	older, err := open(p.Older, verifier)
	if err != nil {
		return err
	}
	return tlog.CheckTree(p.Path, tree.N, tree.Hash, older.N, older.Hash)
}

func main() {
	var input request
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	key, err := note.NewEd25519VerifierKey(input.Origin, input.PublicKey)
	if err != nil {
		log.Fatal(err)
	}
	verifier, err := note.NewVerifier(key)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range input.Cases {
		if err := check(p, verifier); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
