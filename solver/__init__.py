"""Support vector machines on arrays: fitting, certifying, predicting and measuring margins."""
