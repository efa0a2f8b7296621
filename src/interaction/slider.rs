//! Drives sliders.

use super::{action::perform_on_element, context::ActionContext, element_ref::ElementRef};
use crate::{
    page::Element,
    session::{Result, fail},
    text::number::find_amounts,
    trace::Action,
};

const MAX_SLIDER_STEPS: usize = 300;
/// How many ancestors of a slider are searched for the text of its value.
const VALUE_SEARCH_DEPTH: usize = 3;

/// Moves `slider` to `value` with the arrow keys.
pub async fn set_slider(
    context: &mut ActionContext<'_>,
    slider: &ElementRef,
    value: &str,
) -> Result<()> {
    let parse_number = |text: &str| find_amounts(text).first().map(|amount| amount.value);
    let Some(expected) = parse_number(value) else { fail!("{} takes a number", slider.element()) };
    let mut distance = f64::INFINITY;
    for _ in 0..MAX_SLIDER_STEPS {
        let page = context.session.get_page().await?;
        let displayed = slider.resolve_in(&page).and_then(|current| {
            current.element().value.clone().or_else(|| {
                current
                    .element()
                    .ancestors()
                    .take(VALUE_SEARCH_DEPTH)
                    .map(Element::to_single_line)
                    .find(|line| !line.is_empty())
            })
        });
        let Some(actual) = displayed
            .as_deref()
            .and_then(parse_number)
            .filter(|actual| (expected - actual).abs() < distance)
        else {
            break;
        };
        distance = (expected - actual).abs();
        if distance == 0.0 {
            return Ok(());
        }
        let key = if expected > actual { "ArrowRight" } else { "ArrowLeft" };
        perform_on_element(context, slider, |on| Action::Press { on: Some(on), key: key.into() })
            .await?;
    }
    fail!("{} does not stop at {value}", slider.element())
}
