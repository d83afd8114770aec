"""One reader for each format: a function from a `File` to an `Extract`, or to None if it is not its own."""
