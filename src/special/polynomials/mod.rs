//! Orthogonal polynomials and spherical harmonics.

/// Declares polynomials, as tensor functions and as methods of `Real`. Each has the `Domain` of its degree, and its formula.
macro_rules! polynomials {
    ($limit:expr; $($(#[$doc:meta])* pub fn $name:ident(n: $domain:ident) = $formula:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<const D: usize>(n: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> burn::Tensor<D> {
            let (name, n, x) = (stringify!($name), n.into(), x.into());
            $crate::special::order::check_limit(name, &n, $limit(name, &n, &x));
            let arguments = [("n", Domain::$domain, n), ("x", Domain::Anything, x)];
            $crate::special::apply(name, arguments, |[n, x]| n.$name(x))
        }

        impl Real {
            #[doc = concat!("The polynomial of degree `self`. See [`", stringify!($name), "`].")]
            pub fn $name(self, x: impl Into<Real>) -> Self {
                $formula.at(self.steady(), x.into())
            }
        }
    )*};
}

mod chebyshev;
mod classical;
mod recurrence;
mod spherical;

pub use chebyshev::{
    eval_chebyt, eval_chebyu, eval_chebyv, eval_chebyw, eval_sh_chebyt, eval_sh_chebyu, eval_sh_chebyv,
    eval_sh_chebyw,
};
pub use classical::{eval_hermite, eval_hermitenorm, eval_laguerre, eval_legendre};
pub use spherical::sph_harm_y;
