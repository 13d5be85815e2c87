"""The preparation of an uploaded scikit-learn estimator: the scalers of its pipeline, combined into one."""

from dataclasses import dataclass

from svmd.app.data.features.interface import Prepared
from svmd.app.data.features.libsvm import rows_in_order
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.numbers import OUTSIDE_RANGE, NumericEncoder
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.solver.matrices import Floats


@dataclass(frozen=True)
class EstimatorPreparation(MatrixPreparation):
    """Unlike in the base class, the features of sparse rows need not be named by their LIBSVM numbers."""

    limits: Floats | None  # (2, features): bounds that prepared values are clipped to. None if sparse
    knows_range: bool  # otherwise `low` and `high` are guesses, too rough to warn by
    reads_booleans = True  # as scikit-learn does, so that the columns of pandas.get_dummies can be sent

    def from_table(self, table: Table | SparseTable) -> Prepared:
        if isinstance(table, Table) or not self.sparse:
            return super().from_table(table)
        X = rows_in_order(table, len(self.columns))
        check_cells(X.shape[0], X.nnz, self.max_cells)
        return self.numbers.apply_sparse(X), self._reliable(self.numbers.out_of_range_sparse(X))

    def to_bundle(self) -> Bundle:
        bundle = super().to_bundle()
        facts = {"kind": "estimator", "sparse": self.sparse, "knows_range": self.knows_range}
        limits = {} if self.limits is None else {"limits": self.limits}
        return Bundle(bundle.facts | facts, bundle.arrays | limits)

    @classmethod
    def from_bundle(cls, bundle: Bundle, max_cells: int) -> "EstimatorPreparation":
        facts, arrays = bundle.facts, bundle.arrays
        numbers = NumericEncoder.from_bundle(bundle)
        return cls(numbers, facts["sparse"], max_cells, arrays.get("limits"), facts["knows_range"])

    def _from_dense(self, X: Floats, field: str | None) -> Prepared:
        prepared, warnings = super()._from_dense(X, field)
        return prepared if self.limits is None else prepared.clip(*self.limits), self._reliable(warnings)

    def _reliable(self, warnings: list[Notice]) -> list[Notice]:
        """Drops the out-of-range warning if the training range is only a guess."""
        return [each for each in warnings if self.knows_range or each.code != OUTSIDE_RANGE]
