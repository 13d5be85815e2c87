"""What one would write without a model server: a FastAPI route around a pickled scikit-learn model."""

import os

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
model = joblib.load(os.environ["MODEL_FILE"])


class Rows(BaseModel):
    X: list[list[float]]


class Answer(BaseModel):
    predictions: list[int]


@app.get("/ready")
async def ready() -> None:
    pass


@app.post("/predict")
async def predict(rows: Rows) -> Answer:  # a plain `def` would add a hop to a thread, and be slower
    return Answer(predictions=model.predict(np.array(rows.X)).tolist())
