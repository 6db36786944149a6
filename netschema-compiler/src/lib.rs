//! The model, checker and generator behind both of netschema's front ends.
