"""The preparation of a model imported from LIBSVM, whose file does not give the number of features."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.app.data.features.interface import Prepared
from svmd.app.data.features.libsvm import feature_list, select_features
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.numbers import NumericEncoder
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.app.phrases import Phrase
from svmd.solver.matrices import Floats, Mask, Matrix

MAX_EXTRA_NORM = 1e150  # so that its square is finite


@dataclass(frozen=True)
class ImportedPreparation(MatrixPreparation):
    """Each feature's name is its number, whether or not the prepared rows are sparse."""

    dropped: Mask  # features absent from the range file, which svm-scale sets to 0
    keeps_rest: bool  # whether features absent from the model file affect f, as with RBF

    def from_matrix(self, X: Floats) -> Prepared:
        numbers, width = self._file_numbers, len(self.columns)
        if X.shape[1] <= width or numbers[-1] > width:
            return super().from_matrix(X)
        prepared, warnings = super().from_matrix(np.ascontiguousarray(X[:, :width]))
        extra = csr_array(np.nan_to_num(X[:, width:]))
        return self._with_extra_features(prepared, warnings, extra, first_number=int(numbers[-1]) + 1)

    def from_table(self, table: Table | SparseTable) -> Prepared:
        if isinstance(table, Table):
            return super().from_table(table)
        X = select_features(table.X, self._file_numbers)
        check_cells(X.shape[0], X.nnz if self.sparse else X.shape[0] * X.shape[1], self.max_cells)
        if self.sparse:
            X.data[self.dropped[X.indices]] = 0
            prepared, warnings = self.numbers.apply_sparse(X), self.numbers.out_of_range_sparse(X)
        else:
            prepared, warnings = self._from_dense(X.toarray(), None)
        extra = table.X.copy()
        extra.data[np.isin(extra.indices, self._file_numbers)] = 0
        extra.eliminate_zeros()
        return self._with_extra_features(prepared, warnings, extra, first_number=0)

    def to_bundle(self) -> Bundle:
        bundle = super().to_bundle()
        facts = {"kind": "imported", "sparse": self.sparse, "keeps_rest": self.keeps_rest}
        return Bundle(bundle.facts | facts, bundle.arrays | {"dropped": self.dropped})

    @classmethod
    def from_bundle(cls, bundle: Bundle, max_cells: int) -> "ImportedPreparation":
        facts, arrays = bundle.facts, bundle.arrays
        numbers = NumericEncoder.from_bundle(bundle)
        return cls(numbers, facts["sparse"], max_cells, arrays["dropped"], facts["keeps_rest"])

    def _from_dense(self, X: Floats, field: str | None) -> Prepared:
        return super()._from_dense(np.where(self.dropped, 0.0, X), field)

    def _with_extra_features(
        self, X: Matrix, warnings: list[Notice], extra: csr_array, first_number: int
    ) -> Prepared:
        """Features unknown to the model affect RBF only by their norm, which is appended as one column."""
        if not extra.nnz:
            return X, warnings
        numbers = feature_list(np.unique(extra.indices) + first_number)
        effect = "count as distance from every support vector" if self.keeps_rest else "have no effect"
        template = "Features that the model lacks {effect}, as in LIBSVM: {numbers}."
        warnings = [Phrase(template, effect=effect, numbers=numbers).notice("unseen_features"), *warnings]
        if not self.keeps_rest:
            return X, warnings
        with np.errstate(over="ignore"):
            lengths = np.sqrt(extra.power(2).sum(axis=1)).clip(max=MAX_EXTRA_NORM)[:, None]
        return hstack([X, csr_array(lengths)], "csr") if self.sparse else np.hstack([X, lengths]), warnings
