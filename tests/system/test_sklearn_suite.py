"""scikit-learn's own SVM tests, with our estimators swapped in."""

import json
import subprocess
import sys

from tests.support.live import ROOT

# The tests that may fail, under the row of docs/guides/library.md that says why.
DIFFERENCES = {
    "last digits": "svc unsorted_indices sparse_oneclasssvm precomputed svc_clone_with_callable_kernel",
    "`max_iter`, `n_iter_`": "timeout libsvm_convergence_warnings linear_svm_convergence_warnings",
    "messages": "negative_weights_svc_leave_just_one_label svc_nonfinite_params",
    "probabilities": "probability_raises_futurewarning svc_nusvc_probA_probB_deprecated",
    "sparse rows": "bad_input",
    "ties": "svc_ovr_tie_breaking",
    "private attributes": "tweak_params svc_raises_error_internal_representation",
    "kernel matrices": "svr_errors",
    "`NuSVC`": "n_iter_libsvm",
    "`C=inf`": "svm_with_infinite_C",
    "`crammer_singer`": "linearsvc_crammer_singer crammer_singer_binary",
    "several optima": "linearsvm_liblinear_sample_weight",
}


def test_most_cases_pass_and_the_manual_explains_the_rest():
    command = [sys.executable, "-m", "tools.sklearn_suite", "--tb=line"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    count = json.loads(done.stdout.splitlines()[-1])
    assert count["cases"] > 250
    assert count["passed"] >= 0.85 * count["cases"], count
    explained = {name for names in DIFFERENCES.values() for name in names.split()}
    assert {name.partition(".test_")[2] for name in count["failed"]} <= explained
    manual = (ROOT / "docs" / "guides" / "library.md").read_text()
    assert [subject for subject in DIFFERENCES if f"\n| {subject} |" not in manual] == []
