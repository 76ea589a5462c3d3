package checkers

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lockstep/lockstep/internal/builtin"
)

const kueueGroup = "kueue.x-k8s.io"

// workload and clusterQueue have the fields that the checkers read, in v1beta1 and v1beta2.
type workload struct {
	Status struct {
		Conditions      builtin.Conditions
		ReclaimablePods []struct{}
		Admission       *struct {
			ClusterQueue      string
			PodSetAssignments []struct {
				Flavors       map[string]string
				ResourceUsage map[string]resource.Quantity
			}
		}
	}
}

type clusterQueue struct {
	Spec struct {
		Cohort, CohortName string
		ResourceGroups     []struct{ Flavors []flavor }
	}
	Status struct{ FlavorsReservation []flavor }
}

type flavor struct {
	Name      string
	Resources []struct {
		Name                string
		NominalQuota, Total resource.Quantity
	}
}

// amounts are in thousandths, by "RESOURCE of FLAVOR".
type amounts map[string]int64

func amountKey(resourceName, flavorName string) string { return resourceName + " of " + flavorName }

func showAmount(thousandths int64) string {
	return resource.NewMilliQuantity(thousandths, resource.DecimalSI).String()
}

// reservationOf returns the ClusterQueue in which a Workload holds quota, or "".
func reservationOf(v *version) (queue string, w workload) {
	if !v.Is(kueueGroup, "Workload") {
		return "", w
	}
	w, _ = decode[workload](v)
	if w.Status.Admission == nil || !w.Status.Conditions.IsTrue("QuotaReserved") || w.Status.Conditions.IsTrue("Finished") {
		return "", w
	}
	return w.Status.Admission.ClusterQueue, w
}

// reservedIn adds up the Workloads among objects. The sum is not exact if one of them has given a part back.
func reservedIn(queue string, objects []*version) (sum amounts, exact bool) {
	sum, exact = amounts{}, true
	for _, v := range objects {
		name, w := reservationOf(v)
		if name != queue {
			continue
		}
		exact = exact && len(w.Status.ReclaimablePods) == 0
		for _, podSet := range w.Status.Admission.PodSetAssignments {
			for resourceName, quantity := range podSet.ResourceUsage {
				sum[amountKey(resourceName, podSet.Flavors[resourceName])] += quantity.MilliValue()
			}
		}
	}
	return sum, exact
}

func holdsQuotaOf(holder, queue *version) bool {
	if !queue.Is(kueueGroup, "ClusterQueue") {
		return false
	}
	name, _ := reservationOf(holder)
	return name == queue.Name
}

func (q clusterQueue) flavors() []flavor {
	var flavors []flavor
	for _, group := range q.Spec.ResourceGroups {
		flavors = append(flavors, group.Flavors...)
	}
	return flavors
}

func offersFlavor(v *version, name string) bool {
	if !v.Is(kueueGroup, "ClusterQueue") {
		return false
	}
	queue, _ := decode[clusterQueue](v)
	return slices.ContainsFunc(queue.flavors(), func(f flavor) bool { return f.Name == name })
}

// usesInKueue says whether Kueue rightly keeps its finalizer on used, because of user.
func usesInKueue(user, used *version) bool {
	return holdsQuotaOf(user, used) || used.Is(kueueGroup, "ResourceFlavor") && offersFlavor(user, used.Name)
}
