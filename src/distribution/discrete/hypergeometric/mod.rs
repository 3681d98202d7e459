mod draw;
mod urn;

use super::{
    discrete_uniform::rounded_within,
    expectation::{Bulk, Terms},
    masses::Masses,
    quantile::{Counted, least_count, least_count_above, normal_guess},
    summed_tail::SummedTail,
    walk::{Pace, Place, Walk},
};
use crate::{
    distribution::{Support, family::family},
    formula::{Call, Domain, Operand, Real, when},
    random::Stream,
    special::{Tail, Wide},
};
use urn::Urn;

/// The most terms in a tail, which a search repeats. The masses fall as a bell does, so they need about 100.
const TERMS: u32 = 250;

family! {
    /// The number of successes in n draws without replacement, from a population of N that has K successes. Its mass is
    /// C(K, k) C(N − K, n − k)/C(N, n), for k from max(0, n + K − N) to min(n, K).
    ///
    /// The parameters are in the order of SciPy's `hypergeom`. They and the counts are floats, or integers of any size. Any
    /// other value has `log_prob` −∞. Nothing is differentiable. Of two modes, `mode` gives the greater.
    ///
    /// The mass has Loader's saddle-point form (2000). The tails and the entropy are sums whose strides grow, so their cost
    /// does not. Draws are by inversion where the mean is within 10 of an end, and otherwise by Stadlober's ratio of
    /// uniforms (1989).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// // Fisher's exact test: of 8 cups, 4 had the milk first, and a taster picks out all 4.
    /// let right = Hypergeometric::new(8, 4, 4);
    /// assert!((right.sf(3).into_scalar::<f32>() - 1.0 / 70.0).abs() < 1e-8);
    /// let parameters = [right.population(), right.successes(), right.draws()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [8.0, 4.0, 4.0]);
    /// assert_eq!(Hypergeometric::new(1e9, 3e8, 1e6).median().into_scalar::<f32>(), 3e5);
    /// ```
    #[doc(alias = "hypergeom")]
    pub struct Hypergeometric(HypergeometricFormulas): Entropy, Moments, Mode, Cdf;
    /// With whole numbers ≥ 0, of which `population` is the greatest.
    pub fn new(
        /// The number of items, N.
        population: Count,
        /// The number of items that count as a success, K.
        successes: Count,
        /// The number of items that are drawn, n.
        draws: Count,
    );
    support = |parameters| between_ends(parameters);
    ordered = successes <= population, draws <= population;
    icdf = least_count;
    isf = least_count_above;
}

fn between_ends<const D: usize>(parameters: [Operand<D>; 3]) -> Support<D> {
    if let [Some(all), Some(successes), Some(draws)] = parameters.each_ref().map(Operand::number) {
        let end = |end: f64| Operand::<D>::from(end).expand(parameters[0].dims());
        return Support::Integers(end((draws - (all - successes)).max(0.0)), end(draws.min(successes)));
    }
    let ends = Call::new("support")
        .inputs(parameters)
        .map(|parameters| Urn::new(parameters).ends().map(Wide::value));
    let [low, high] = ends.map(Operand::from);
    Support::Integers(low, high)
}

impl HypergeometricFormulas {
    fn log_prob(self, k: Real, parameters: [Real; 3]) -> Real {
        let urn = Urn::new(parameters);
        let table = urn.table(urn.reduced(k.detach().exactly().wide()));
        let is_inside = Domain::Count.holds(k) & table.is_possible();
        is_inside.select(urn.ln_mass(table), f64::NEG_INFINITY).nan_unless(urn.is_valid())
    }

    fn draw(self, stream: Stream, parameters: [Real; 3]) -> Real {
        let urn = Urn::new(parameters);
        rounded_within(urn.restored(draw::reduced_count(stream, urn)), urn.ends()).nan_unless(urn.is_valid())
    }

    fn entropy(self, parameters: [Real; 3]) -> Real {
        let urn = Urn::new(parameters);
        let (table, mode) = (urn.table(urn.mode()), urn.place(urn.mode()));
        let bulk = Bulk {
            mode,
            lean: table.excess,
            scale: urn.variance().sqrt(),
            first_ratio: urn.growth(1.0.into()),
            dies_away: true.into(),
        };
        bulk.expect(|at| urn.ln_mass(urn.moved(table, at)), |_, surprise| Terms::new(surprise, 0.0.into()))
            .entropy()
    }

    fn mean(self, parameters: [Real; 3]) -> Real {
        let urn = Urn::new(parameters);
        urn.restored(urn.mean).value()
    }

    fn variance(self, parameters: [Real; 3]) -> Real {
        Urn::new(parameters).variance()
    }

    fn mode(self, parameters: [Real; 3]) -> Real {
        let urn = Urn::new(parameters);
        urn.restored(urn.mode()).value()
    }

    /// It sums the side that lacks the mean.
    fn tail(self, x: Real, parameters: [Real; 3], tail: Tail) -> Real {
        let (urn, k) = (Urn::new(parameters), x.detach().exactly().floor().wide());
        let [below, above] = urn.ends().map(|end| (k - end).value().less(0.0));
        let inside = || {
            // The greatest reduced count on its lower side.
            let cut = urn.reduced(k) - urn.is_reversed.select(1.0, 0.0);
            let upwards = (urn.mean - cut).value().less(0.5);
            let start = (cut + upwards.select(1.0, 0.0)).normalized();
            let table = urn.table(start);
            let walk = Walk::new(urn.place(start), upwards, table.scale(), Pace::Brisk);
            let term = |at: Place| [urn.ln_mass(urn.moved(table, at)), 0.0.into(), 0.0.into()];
            let is_upper = (upwards & !urn.is_reversed) | (!upwards & urn.is_reversed);
            SummedTail::new(walk, true.into(), TERMS, term).to_tail(is_upper, tail)[0]
        };
        when(!below & above, inside, below.select(tail.certain(false), tail.certain(true)))
            .nan_unless(urn.is_valid())
    }
}

impl Counted<3> for HypergeometricFormulas {
    fn guess(self, probability: Real, upper: bool, parameters @ [all, successes, draws]: [Real; 3]) -> Real {
        let lean = (1.0 - 2.0 * successes / all) * (1.0 - 2.0 * draws / all);
        normal_guess(probability, upper, self.mean(parameters), self.variance(parameters).sqrt(), lean)
    }

    fn least(self, parameters: [Real; 3]) -> Real {
        Urn::new(parameters).ends()[0].high
    }

    fn greatest(self, parameters: [Real; 3]) -> Real {
        Urn::new(parameters).ends()[1].high
    }

    fn masses(self, _: Real, [all, successes, draws]: [Real; 3]) -> Option<Masses> {
        Some(Masses::urn(draws, [(-successes).into(), Wide::from(successes) - all]))
    }
}
