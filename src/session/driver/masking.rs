//! Masks secrets on the page while a screenshot is taken.

use std::collections::BTreeMap;

use serde_json::json;

use crate::{
    browser::BrowserContext, guard::Redactor, page::Page, session::policy::PolicyEnforcer,
};

/// Calls `capture` while secrets are masked. Returns `None` if masking fails.
pub async fn with_masked_secrets<T>(
    context: &BrowserContext,
    enforcer: &PolicyEnforcer,
    capture: impl AsyncFnOnce(&BrowserContext) -> T,
) -> Option<T> {
    enforcer.register_tokens(&context.get_cookies().await.ok()?);
    let page = context.take_snapshot().await.ok()?;
    let masks = find_secret_elements(&page, &enforcer.lock_redactor());
    for (document, ids) in &masks {
        context.call_script::<()>(*document, "maskElements", json!([ids])).await.ok()?;
    }
    let output = Some(capture(context).await);
    for document in masks.keys() {
        context.call_script::<()>(*document, "maskElements", json!([[]])).await.ok();
    }
    output
}

/// Returns, for each document, the ids of the elements that display a secret.
fn find_secret_elements(page: &Page, redactor: &Redactor) -> BTreeMap<usize, Vec<u32>> {
    let mut masks: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    let mut stack = vec![page.root()];
    while let Some(element) = stack.pop() {
        // A secret may span elements, so the smallest element that contains all of it is masked.
        let inner: Vec<_> =
            element.children().filter(|child| redactor.needs_redaction(child.text())).collect();
        let own_text: String = element
            .nodes()
            .filter(|node| node.element_id() == element.element_id())
            .map(|node| node.node().own_text.as_str())
            .collect();
        if redactor.needs_redaction(&own_text)
            || inner.is_empty() && redactor.needs_redaction(element.text())
        {
            masks.entry(element.document).or_default().push(element.id);
        }
        stack.extend(inner);
    }
    for field in page.visible_elements().filter(|element| element.is_field()) {
        let mut displayed_texts = field
            .value
            .iter()
            .chain(&field.selected_options)
            .chain(&field.options)
            .chain([&field.placeholder]);
        if displayed_texts
            .any(|text| redactor.needs_redaction(text) || redactor.find_variable(text).is_some())
        {
            masks.entry(field.document).or_default().push(field.id);
        }
    }
    masks
}
