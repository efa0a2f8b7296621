//! What is tried on a form once it has been taken. Each part waits its turn among other pages' first tries.

use std::rc::Rc;

use super::{Form, Reply, cancelling, choosing, reopening, save_and_continue, saving, validation};
use crate::{roam::probe_context::ProbeContext, session::Result};

#[derive(Clone, Copy)]
enum Variation {
    Refusals,
    Choices,
    WaysOut,
    Repeats,
}

/// `accepted` is how the app took fitting values.
pub fn postpone(roamer: &mut ProbeContext<'_>, form: &Form<'_>, accepted: &Rc<Reply>) {
    let last =
        if form.is_filled() { (0.88, Variation::Choices) } else { (0.8, Variation::Repeats) };
    let variations = [(0.9, Variation::Refusals), (0.82, Variation::WaysOut), last];
    // The others are about what was saved.
    let count = if accepted.is_accepted_in_page() { 1 } else { variations.len() };
    for (promise, variation) in variations.into_iter().take(count) {
        let (name, accepted) = (form.name(), accepted.clone());
        roamer.defer_continuation(promise, move |roamer| {
            let (name, accepted) = (name.clone(), accepted.clone());
            Box::pin(async move { variation.check(roamer, &name, &accepted).await })
        });
    }
}

impl Variation {
    async fn check(
        self,
        roamer: &mut ProbeContext<'_>,
        name: &str,
        accepted: &Reply,
    ) -> Result<()> {
        match self {
            Variation::Refusals => validation::check(roamer, name, accepted).await,
            Variation::Choices => {
                choosing::check_lists(roamer).await?;
                reopening::check_ticks(roamer).await?;
                choosing::check_transfers(roamer).await
            }
            Variation::WaysOut => {
                cancelling::check(roamer, name).await?;
                save_and_continue::check(roamer).await
            }
            Variation::Repeats => {
                saving::check_double_submit(roamer, name, accepted).await?;
                validation::check_repeat(roamer, name, accepted).await
            }
        }
    }
}
