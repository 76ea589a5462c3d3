// The operator gives each Stall a ConfigMap and a Deployment. BUGS names the stages of an audit that it fails.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

type metadata struct {
	Name, Namespace, UID string
	Generation           int
}

type stall struct {
	Metadata metadata
	Spec     struct {
		Size           int
		Goods, Restock string
	}
}

const stalls = "/apis/market.example/v1/stalls"

var started = time.Now()

func hasBug(stage string) bool { return strings.Contains(os.Getenv("BUGS"), stage) }

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	due := make(chan struct{}, 1)
	enqueue := func(metadata) {
		select {
		case due <- struct{}{}:
		default:
		}
	}
	generations := map[string]int{}
	go watch(stalls, func(m metadata) {
		if generations[m.UID] != m.Generation {
			generations[m.UID] = m.Generation
			enqueue(m)
		}
	})
	go watch("/apis/apps/v1/deployments", enqueue)
	if !hasBug("drift") {
		go watch("/api/v1/configmaps", enqueue)
	}
	if hasBug("rest") {
		go stamp()
	}
	for range due {
		err := forEachStall(Reconcile)
		if err == nil {
			continue
		}
		slog.Error("Reconciler error", "error", err.Error())
		if !hasBug("faults") || !strings.Contains(err.Error(), "/configmaps/") {
			time.AfterFunc(3*time.Second, func() { enqueue(metadata{}) })
		}
	}
}

func forEachStall(visit func(stall) error) error {
	var list struct{ Items []stall }
	err := call(http.MethodGet, stalls, nil, &list)
	for _, s := range list.Items {
		err = errors.Join(err, visit(s))
	}
	return err
}

func stamp() {
	for now := range time.Tick(7 * time.Second) {
		_ = forEachStall(func(s stall) error { return s.setStatus("stamp", object{"seen": now.Format(time.RFC3339)}) })
	}
}

func (s stall) path(group, resource string) string {
	return group + "/namespaces/" + s.Metadata.Namespace + "/" + resource + "/" + s.Metadata.Name
}

func (s stall) setStatus(manager string, status object) error {
	return apply(s.path("/apis/market.example/v1", "stalls")+"/status", manager, object{"apiVersion": "market.example/v1", "kind": "Stall", "metadata": object{"name": s.Metadata.Name}, "status": status}, new(any))
}

func (s stall) owned() object {
	return object{"name": s.Metadata.Name, "ownerReferences": []object{{"apiVersion": "market.example/v1", "kind": "Stall", "name": s.Metadata.Name, "uid": s.Metadata.UID, "controller": true}}}
}

func Reconcile(s stall) error {
	if s.Spec.Restock != "" && hasBug("create") {
		if _, err := time.ParseDuration(s.Spec.Restock); err != nil {
			return err
		}
	}
	if s.Metadata.Generation > 1 {
		if err := tellTill("count the old goods"); err != nil {
			return err
		}
	}
	if err := s.applyGoods(); err != nil {
		return err
	}
	isReady, err := s.applyCounters()
	if err != nil {
		return err
	}
	if isReady && os.Getenv("TILL_MUST_OPEN") != "" {
		if err := tellTill("open"); err != nil {
			return err
		}
	}
	ready := object{"type": "Ready", "status": map[bool]string{true: "True", false: "False"}[isReady]}
	return s.setStatus("stall", object{"observedGeneration": s.Metadata.Generation, "conditions": []object{ready}})
}

// tellTill speaks the pods' own protocol, as an operator does with its database.
func tellTill(order string) error {
	address := os.Getenv("TILL")
	if address == "" {
		return nil
	}
	conn, err := net.Dial("tcp", address)
	if err == nil {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		fmt.Fprint(conn, "\x00", order)
		_, err = conn.Read(make([]byte, 1))
	}
	if err != nil {
		return fmt.Errorf("the till does not %s", order)
	}
	return nil
}

func (s stall) applyGoods() error {
	path, meta := s.path("/api/v1", "configmaps"), s.owned()
	if hasBug("change") && call(http.MethodGet, path, nil, new(any)) == nil {
		return nil
	}
	if hasBug("delete") {
		delete(meta, "ownerReferences")
	}
	return apply(path, "stall", object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": meta, "data": object{"goods": s.Spec.Goods}}, new(any))
}

func (s stall) applyCounters() (isReady bool, err error) {
	meta, labels := s.owned(), object{"stall": s.Metadata.Name}
	pod := object{"labels": labels}
	if hasBug("restart") {
		meta["annotations"] = object{"operator-started": started.Format(time.RFC3339)}
	}
	if hasBug("upgrade") {
		pod["annotations"] = object{"operator-version": version}
	}
	template := object{"metadata": pod, "spec": object{"containers": []object{{"name": "counter", "image": os.Getenv("STALL_IMAGE")}}}}
	spec := object{"replicas": s.Spec.Size, "selector": object{"matchLabels": labels}, "template": template}
	var deployment struct{ Status struct{ ReadyReplicas int } }
	err = apply(s.path("/apis/apps/v1", "deployments"), "stall", object{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": meta, "spec": spec}, &deployment)
	return deployment.Status.ReadyReplicas == s.Spec.Size, err
}
