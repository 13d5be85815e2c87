import warnings

import numpy as np
import pandas as pd
import pytest

import svmd


@pytest.fixture(autouse=True)
def _allow_notices():
    """The tests that are about them catch them."""
    warnings.simplefilter("ignore", svmd.SvmdWarning)


@pytest.fixture(scope="session")
def client(server):
    with svmd.Client(server.url, key="", trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def customers():
    """A column of each usual kind, with gaps. Tests must not change it."""
    random, n = np.random.default_rng(0), 120
    spend = random.normal(size=n).round(3)
    return pd.DataFrame(
        {
            "spend": np.where(np.arange(n) % 17 == 3, np.nan, spend),
            "visits": pd.array([None, *random.integers(9, size=n - 1)], "Int64"),
            "plan": pd.Categorical(random.choice(["basic", "gold", None], n)),
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=n), "D"),
            "taste": random.normal(size=(n, 3)).round(3).tolist(),
            "churn": np.where(spend > 0, "yes", "no"),
        }
    )


@pytest.fixture(scope="session")
def churn(client, customers):
    with warnings.catch_warnings(action="ignore", category=svmd.SvmdWarning):
        return client.train(customers, target="churn", name="client-churn", folds=3, probability=True)
