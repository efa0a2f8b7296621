//! Builds and records the assertions of templates.

use crate::{
    page::{ElementId, LocatorHints},
    semantics::conditions::{AssertionSubject, AssertionTemplate},
    session::{Result, Session, StepError},
    trace::{Assertion, Locator, LocatorPart},
};

/// Returns a locator for `elements` if they are all the children of one parent that have their tag.
async fn locate_children(session: &mut Session, elements: &[ElementId]) -> Result<Option<Locator>> {
    let page = session.get_page().await?;
    let first = elements.first().and_then(|key| page.find(*key));
    let Some((first, parent)) = first.and_then(|first| Some((first, first.parent()?))) else {
        return Ok(None);
    };
    let peers = parent.children().filter(|child| !child.hidden && child.tag == first.tag);
    if !peers.map(|peer| peer.element_id()).eq(elements.iter().copied()) {
        return Ok(None);
    }
    let scope = session.generate_locator(parent.element_id(), &LocatorHints::default()).await?;
    let selector = format!(":scope > {}", first.tag).into();
    Ok(Some(scope.then(LocatorPart::Css { selector }).then(LocatorPart::Visible)))
}

/// Builds the assertions of `template`. Returns `None` if no locator matches only its subject.
pub async fn build_assertions(
    session: &mut Session,
    template: &AssertionTemplate,
) -> Result<Option<Vec<Assertion>>> {
    let on = match &template.subject {
        AssertionSubject::Page => Some(Locator::default()),
        AssertionSubject::One(element, hints) => {
            Some(session.generate_locator(*element, hints).await?)
        }
        AssertionSubject::All(elements, parts) => {
            let all = match session.generate_group_locator(elements).await? {
                None => locate_children(session, elements).await?,
                all => all,
            };
            all.map(|all| parts.iter().cloned().fold(all, Locator::then))
        }
    };
    Ok(on.map(|on| vec![(template.build_assertion)(on)]))
}

/// Records the assertions of `templates`. Returns false if one of them does not hold.
pub async fn record_assertions(
    session: &mut Session,
    templates: &[AssertionTemplate],
) -> Result<bool> {
    for template in templates {
        let assertions = match build_assertions(session, template).await {
            Ok(Some(assertions)) => assertions,
            Ok(None) => {
                session.add_note("No locator finds just the things that were counted, so the spec does not count them.".into());
                continue;
            }
            Err(StepError::Stale) => return Ok(false),
            Err(error) => return Err(error),
        };
        for assertion in assertions {
            if template.is_past {
                session.assert_after_action(assertion);
            } else if !matches!(session.record_if_passing(assertion).await, Ok(true))
                && !template.is_redundant
            {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
