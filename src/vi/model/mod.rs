//! Running a model: where its latents lie in one vector, and what its terms add up to.

mod anchor;
mod batches;
mod blame;
mod checks;
mod circle;
mod closed_form;
mod density;
mod joint;
mod layout;
mod minibatch;
mod observed;
mod record;
mod run;
mod seeds;
mod subsampling;
mod trace;

pub use layout::Layout;
pub use seeds::StartValue;
pub use trace::Trace;

use batches::{Batch, Batches};
pub(super) use {
    anchor::Anchor,
    batches::BatchRows,
    blame::Fault,
    checks::refuse_mixing,
    circle::Circles,
    density::Density,
    joint::{Joint, TermRole},
    layout::{Latent, placement},
    record::read_now,
    run::{ModelRun, Purpose, Site, Values},
    seeds::Named,
};
pub(crate) use {density::Evaluation, trace::Model};
