"""Value readers: whether the evidence bears out each number, unit and date of the answer."""
