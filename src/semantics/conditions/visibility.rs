//! The predicate "is visible", which is about a list or about one text or element.

use super::{ConditionResult, EvaluationContext, lists, presence};
use crate::{
    scenario::language::{ElementKind, Target},
    semantics::collections,
    trace::ComparisonOperator,
};

pub(super) fn evaluate_visibility(
    context: EvaluationContext<'_>,
    target: &Target,
) -> ConditionResult {
    let is_any_row = target.kind == Some(ElementKind::Row)
        && collections::is_generic(target)
        && target.selector.is_none();
    if is_any_row {
        return lists::evaluate_count(context, target, ComparisonOperator::More, 0);
    }
    presence::evaluate_presence(context, target)
}
