"""What a date looks like."""

from fitgate_expectations.table.dates import ANY_DATE as ANY_DATE
