package scenarios

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// admit runs an admission webhook for the namespace's writes that match a rule, which
// must cover the creation of Jobs. review gives a JSON patch, or nil to change nothing.
func (s *scenario) admit(rule string, review func(*admissionv1.AdmissionRequest) []byte) {
	s.t.Helper()
	var inForce atomic.Bool
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var exchange admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&exchange); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		exchange.Response = &admissionv1.AdmissionResponse{UID: exchange.Request.UID, Allowed: true}
		if *exchange.Request.DryRun {
			inForce.Store(true)
		} else if patch := review(exchange.Request); patch != nil {
			exchange.Response.Patch, exchange.Response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(exchange) // the API server may have been killed meanwhile
	}))
	s.t.Cleanup(webhook.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
	s.check(s.Apply(s.ctx, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: scenario.test.example
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: {url: %[2]q, caBundle: %[3]q}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [%[4]s]`,
		s.Name, webhook.URL, base64.StdEncoding.EncodeToString(authority), rule)))

	trial := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "trial"}}
	trial.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{Name: "trial", Image: "trial"}}}
	eventually(s, "the webhook is in force", true, func() bool {
		must(s.Client.BatchV1().Jobs(s.Name).Create(s.ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(s)
		return inForce.Load()
	})
}
