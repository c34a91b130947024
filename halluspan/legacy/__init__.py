"""What only released models need. Nothing imports it but `components`."""
