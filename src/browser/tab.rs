//! One tab of a context: sends it commands, and calls the page script in its documents.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, anyhow, bail};
use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RemoteObjectId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{PageActivity, command::CdpCommand, state::SharedContext, transport::ProtocolError};
use crate::page::ElementId;

/// How long to wait for the page script's world in a new document.
const DOCUMENT_TIMEOUT: Duration = Duration::from_millis(500);

/// The document or element was detached. The caller should retry with a new snapshot.
#[derive(Debug, thiserror::Error)]
#[error("the page kept changing under qa")]
pub struct StaleElementError;

pub struct TabHandle {
    pub shared: Arc<SharedContext>,
    /// The index in `State::tabs`.
    pub index: usize,
}

impl TabHandle {
    pub fn send<C: Into<CdpCommand>>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<Value>> + use<C> {
        let session = self.shared.state.lock().tabs[self.index].session.clone();
        self.shared.connection.send(&session, command)
    }

    pub fn is_open(&self) -> bool {
        !self.shared.state.lock().tabs[self.index].closed
    }

    pub fn ensure_alive(&self) -> Result<()> {
        self.shared.connection.ensure_open()?;
        if let Some(reason) = &self.shared.state.lock().tabs[self.index].failure_reason {
            bail!("{reason}");
        }
        Ok(())
    }

    async fn evaluate_expression(
        &self,
        document: usize,
        expression: String,
        by_value: bool,
    ) -> Result<Value> {
        let reply = {
            let state = self.shared.state.lock();
            let document = state.documents.get(&document).ok_or(StaleElementError)?;
            let mut params = EvaluateParams::new(expression);
            params.unique_context_id = Some(document.world.clone());
            params.await_promise = Some(true);
            params.return_by_value = Some(by_value);
            self.shared.connection.send(&document.session, params)
        };
        let reply = reply.await;
        self.ensure_alive()?;
        let mut reply = reply.map_err(|error| {
            if error.is::<ProtocolError>() { anyhow!(StaleElementError) } else { error }
        })?;
        if let Some(thrown) = reply.get("exceptionDetails") {
            let description = thrown["exception"]["description"].as_str().unwrap_or_default();
            // The world's creation event arrives shortly before the script has run in it.
            if description.starts_with("ReferenceError: qa ") {
                bail!(StaleElementError);
            }
            bail!("qa's page script failed: {description}");
        }
        Ok(reply["result"].take())
    }

    /// Runs one of the commands in `page/main.js`.
    pub async fn call_script<T: DeserializeOwned>(
        &self,
        document: usize,
        command: &str,
        arguments: Value,
    ) -> Result<T> {
        let result = self
            .evaluate_expression(document, format!("qa.call('{command}', {arguments})"), true)
            .await?;
        Ok(serde_json::from_str(result["value"].as_str().ok_or(StaleElementError)?)?)
    }

    /// Runs a command whose first argument is an element.
    pub async fn call_on_element<T: DeserializeOwned>(
        &self,
        element: ElementId,
        command: &str,
        argument: Value,
    ) -> Result<T> {
        let result: Option<T> =
            self.call_script(element.document, command, json!([element.id, argument])).await?;
        Ok(result.ok_or(StaleElementError)?)
    }

    /// Returns the CDP session of `element` and its remote object id in that session.
    pub async fn get_remote_object(&self, element: ElementId) -> Result<(String, RemoteObjectId)> {
        let object = self
            .evaluate_expression(element.document, format!("qa.element({})", element.id), false)
            .await?;
        let state = self.shared.state.lock();
        let session =
            state.documents.get(&element.document).ok_or(StaleElementError)?.session.clone();
        Ok((session, RemoteObjectId::new(object["objectId"].as_str().ok_or(StaleElementError)?)))
    }

    /// Returns the top-level document of the current tab.
    pub async fn get_top_document(&self) -> Result<usize> {
        let found = self.shared.wait_until(DOCUMENT_TIMEOUT, |state| {
            state.frames.get(&state.tabs[self.index].target)?.document
        });
        let found = found.await;
        self.ensure_alive()?;
        Ok(found.ok_or(StaleElementError)?)
    }

    pub fn get_frame_owner(&self, document: usize) -> Option<ElementId> {
        self.shared.state.lock().documents.get(&document)?.owner
    }

    /// Returns the content document of the frame element `owner`, if it has loaded.
    pub async fn get_content_document(&self, owner: ElementId) -> Result<Option<usize>> {
        let cached_frame = self.shared.state.lock().frames_by_owner.get(&owner).cloned();
        let frame = match cached_frame {
            Some(frame) => frame,
            None => {
                let (session, object) = self.get_remote_object(owner).await?;
                let described = self.shared.connection.send(
                    &session,
                    DescribeNodeParams { object_id: Some(object), ..Default::default() },
                );
                let described = described.await.map_err(|_| StaleElementError)?;
                let Some(frame) = described["node"]["frameId"].as_str() else { return Ok(None) };
                frame.to_owned()
            }
        };
        let mut state = self.shared.state.lock();
        let document = state.frames.get(&frame).and_then(|frame| frame.document);
        if let Some(document) = document {
            state.documents.entry(document).and_modify(|entry| entry.owner = Some(owner));
            state.frames_by_owner.insert(owner, frame);
        } else {
            state.frames_by_owner.remove(&owner);
        }
        Ok(document)
    }

    /// Returns the activity of the current tab's top document.
    pub async fn get_activity(&self) -> Result<PageActivity> {
        self.call_script(self.get_top_document().await?, "getActivity", json!([])).await
    }
}
