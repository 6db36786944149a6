//! Takes the transcendental functions from the browser, which saves 3 KB of the gzipped module.
//!
//! Only interpolation and estimates use them. Nothing on the wire depends on their last digits.
#![expect(unsafe_code, reason = "each symbol replaces a weak one of the same signature in `compiler_builtins`")]

macro_rules! from_javascript {
    ($($name:ident($($argument:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),*) -> f64 {
            js_sys::Math::$name($($argument),*)
        }
    )*};
}

from_javascript! {
    acos(x);
    exp(x);
    hypot(x, y);
    log(x);
    sin(x);
}
