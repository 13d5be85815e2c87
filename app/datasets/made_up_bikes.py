"""Made-up bicycle hires, from a formula and a seed. Demand grows in the second year, so a model goes stale.

The columns are those of hour.csv in the Bike Sharing data of H. Fanaee-T and J. Gama. No value is theirs.
"""

from datetime import date

import numpy as np
import polars as pl

from svmd.solver.matrices import Floats

FIRST_YEAR, LAST_YEAR = 2011, 2012
HOURS_A_DAY = 5  # drawn at random, so that a model trains in seconds
GROWTH = 1.7  # of demand, in the second year


def made_up_bikes() -> pl.DataFrame:
    random = np.random.default_rng(0)
    calendar = pl.date_range(date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31), eager=True)
    hours = np.sort(random.random((len(calendar), 24)).argsort()[:, :HOURS_A_DAY]).ravel()
    days, n_rows = calendar.gather(np.arange(len(calendar)).repeat(HOURS_A_DAY)), len(hours)
    year, month = days.dt.year().to_numpy() - FIRST_YEAR, days.dt.month().to_numpy()
    weekday = days.dt.weekday().to_numpy() % 7  # Sunday is 0
    holiday = days.dt.strftime("%m-%d").is_in(["01-01", "07-04", "11-11", "12-25"]).to_numpy()
    working = (weekday > 0) & (weekday < 6) & ~holiday

    weather = random.choice([1, 2, 3], n_rows, p=[0.65, 0.27, 0.08])
    summer = -np.cos(2 * np.pi * (days.dt.ordinal_day().to_numpy() - 15) / 365)
    temperature = (0.5 + 0.25 * summer + random.normal(0, 0.06, n_rows)).clip(0, 1)
    humidity = (0.45 + 0.12 * weather + random.normal(0, 0.13, n_rows)).clip(0, 1)

    def around(hour: int, width: float) -> Floats:
        return np.asarray(np.exp(-(((hours - hour) / width) ** 2)))

    appeal = (0.3 + temperature) * (1.2 - 0.2 * weather) * GROWTH**year
    casual = random.poisson(appeal * (2 + np.where(working, 50, 160) * around(14, 5)))
    commuters = working * (150 * around(8, 2.5) + 230 * around(17, 3))
    registered = random.poisson(appeal * (10 + 170 * around(14, 6) + commuters))
    return pl.DataFrame(
        {
            "instant": np.arange(n_rows) + 1,
            "dteday": days,
            "season": (month - 1) // 3 + 1,
            "yr": year,
            "mnth": month,
            "hr": hours,
            "holiday": holiday.astype(int),
            "weekday": weekday,
            "workingday": working.astype(int),
            "weathersit": weather,
            "temp": temperature.round(2),
            "atemp": (0.9 * temperature + random.uniform(0, 0.06, n_rows)).round(4),
            "hum": humidity.round(2),
            "windspeed": random.beta(2, 8, n_rows).round(4),
            "casual": casual,
            "registered": registered,
            "cnt": casual + registered,
        }
    )
