import re

import numpy as np
import pytest

from fitgate.files.codes import columns_with_codes

NUMBERS = ["", "0", "0.05", "-0.5", "100", "1e-05", "2E+07", "10.007", "NA"]
CODES = ["007", "-01", "+00.5", " 09", '"01"', "0x1F", "0X2"]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
def test_a_code_is_found_in_its_column_wherever_it_stands(rng, separator, ending):
    for rows in (1, 2, 3, 200) * 25:
        cells = rng.choice(np.array(NUMBERS, object), (rows, 4))
        row, column = rng.choice([0, rng.integers(rows), rows - 1]), rng.integers(5)
        cells[row, column : column + 1] = rng.choice(CODES)
        text = (ending or "\n").join(map(separator.join, cells)) + ending
        count, coded = columns_with_codes(np.frombuffer(text.encode(), np.uint8), separator, 4)
        assert (count, coded.tolist()) == (cells.size, [at == column for at in range(4)]), text


def test_a_separator_in_quotes_shows_in_the_count():
    text = b'"a,b",007\n'
    count, _ = columns_with_codes(np.frombuffer(text, np.uint8), ",", 2)
    assert count == len(re.findall(b"[,\n]", text)) != 2
