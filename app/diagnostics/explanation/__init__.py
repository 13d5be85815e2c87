"""Why a row got its prediction, and the nearest change that would give it another."""
