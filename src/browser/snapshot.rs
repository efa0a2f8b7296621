//! Takes a snapshot of a tab, including its frames.

use anyhow::Result;
use serde_json::json;

use super::tab::{StaleElementError, TabHandle};
use crate::page::{ElementId, Page, Snapshot};

const MAX_FRAME_DEPTH: usize = 6;

pub async fn take_snapshot(tab: &TabHandle) -> Result<Page> {
    Ok(snapshot_document(tab, tab.get_top_document().await?, 0).await?.into_indexed())
}

async fn snapshot_document(tab: &TabHandle, document: usize, depth: usize) -> Result<Page> {
    let snapshot: Snapshot = tab.call_script(document, "takeSnapshot", json!([])).await?;
    let mut page = snapshot.into_page(document);
    for index in (0..page.nodes.len()).rev() {
        let node = &page.nodes[index];
        if node.hidden || !matches!(&*node.tag, "iframe" | "frame") || depth == MAX_FRAME_DEPTH {
            continue;
        }
        let Some(inner) = tab.get_content_document(ElementId { document, id: node.id }).await?
        else {
            continue;
        };
        match Box::pin(snapshot_document(tab, inner, depth + 1)).await {
            Ok(content) => page.insert_frame(index, content),
            Err(error) if error.is::<StaleElementError>() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(page)
}
