// serve ARTIFACT
//
// Serves ../cmake/layer.mlir on every GPU, or on the CPU if there is none. The
// artifact is loaded once; each device has a session and a goroutine.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"

	"hloc"
)

type request struct {
	x     []float32
	reply chan<- answer
}

type answer struct {
	y      []float32
	device string
	err    error
}

func bindEveryGPU(model *hloc.Model) ([]*hloc.Session, error) {
	var sessions []*hloc.Session
	for {
		session, err := model.Bind(hloc.Options{Device: fmt.Sprintf("gpu:%d", len(sessions))})
		if err == nil {
			sessions = append(sessions, session)
			continue
		}
		for _, noMore := range []error{hloc.ErrNoSuchDevice, hloc.ErrNoDriver, hloc.ErrNoTarget, hloc.ErrUnsupported} {
			if errors.Is(err, noMore) {
				return sessions, nil
			}
		}
		return sessions, err
	}
}

func serve(session *hloc.Session, length int, requests <-chan request) {
	for next := range requests {
		y := make([]float32, length)
		err := session.Run([]any{next.x}, []any{y})
		next.reply <- answer{y, session.Device(), err}
	}
}

func run(path string) error {
	model, err := hloc.Load(path)
	if err != nil {
		return err
	}
	defer model.Close()
	sessions, err := bindEveryGPU(model)
	if err == nil && len(sessions) == 0 {
		sessions = make([]*hloc.Session, 1)
		sessions[0], err = model.Bind(hloc.Options{Device: "cpu"})
	}
	if err != nil {
		return err
	}

	queues := make([]chan request, len(sessions))
	for i, session := range sessions {
		defer session.Close()
		queues[i] = make(chan request, 16)
		defer close(queues[i])
		go serve(session, model.Entries[0].Outputs[0].Len(), queues[i])
	}

	replies := make([]chan answer, 8)
	for i := range replies {
		replies[i] = make(chan answer, 1)
		queues[i%len(queues)] <- request{[]float32{float32(i + 1), 2, 3}, replies[i]}
	}
	for i, reply := range replies {
		result := <-reply
		if result.err != nil {
			return result.err
		}
		fmt.Printf("%s: x = [%d 2 3], y = %v\n", result.device, i+1, result.y)
	}
	return nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: serve ARTIFACT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
