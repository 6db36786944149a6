//! Derive macros for netschema. Use them through `netschema-runtime`.
