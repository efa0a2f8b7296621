//! Sets up each new tab, frame and worker while it is still paused, so none of it runs unguarded.

use std::time::Instant;

use chromiumoxide::cdp::browser_protocol::{
    emulation, fetch,
    network::{self, ResourceType},
    page, security, target,
};
use chromiumoxide::cdp::js_protocol::runtime;
use serde_json::Value;

use super::{
    command::CdpCommand,
    script::{BINDING, WORLD},
    state::{LoadState, SharedContext, TabState},
};

/// Kinds of request that a page can send with a body.
const WRITE_RESOURCE_TYPES: [ResourceType; 6] = [
    ResourceType::Document,
    ResourceType::Xhr,
    ResourceType::Fetch,
    ResourceType::Ping,
    ResourceType::CspViolationReport,
    ResourceType::Other,
];
const MAX_TABS: usize = 30;

pub fn build_auto_attach_params() -> target::SetAutoAttachParams {
    target::SetAutoAttachParams {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: Some(true),
        filter: None,
    }
}

impl SharedContext {
    pub fn initialize_target(&self, session: &str, target: &Value) {
        let kind = target["type"].as_str().unwrap_or_default();
        if kind == "page" && !self.add_tab(session, target) {
            tracing::debug!(limit = MAX_TABS, "closing a new tab: too many are open");
            let id = target["targetId"].as_str().unwrap_or_default().to_owned();
            return self.connection.send_without_reply("", target::CloseTargetParams::new(id));
        }
        let send = |command: CdpCommand| self.connection.send_without_reply(session, command);
        let without_buffers = network::EnableParams {
            max_total_buffer_size: Some(0),
            max_resource_buffer_size: Some(0),
            ..Default::default()
        };
        send(without_buffers.into());
        send(self.build_interception_params().into());
        if let Some(conditions) = self.build_socket_conditions() {
            send(conditions.into());
        }
        if matches!(kind, "page" | "iframe") {
            self.initialize_page(session);
            self.apply_emulation(session, kind == "page");
        }
        send(build_auto_attach_params().into());
        send(runtime::RunIfWaitingForDebuggerParams {}.into());
    }

    /// Enables the page events of `session`, and injects the page script and the hooks.
    fn initialize_page(&self, session: &str) {
        let send = |command: CdpCommand| self.connection.send_without_reply(session, command);
        send(page::EnableParams::default().into());
        send(page::SetLifecycleEventsEnabledParams::new(true).into());
        send(runtime::EnableParams {}.into());
        let binding = runtime::AddBindingParams {
            name: BINDING.into(),
            execution_context_name: Some(WORLD.into()),
        };
        send(binding.into());
        let [page_script, hooks] = &self.scripts;
        for (source, world_name) in [(page_script, Some(WORLD.to_owned())), (hooks, None)] {
            let script = page::AddScriptToEvaluateOnNewDocumentParams {
                source: source.clone(),
                world_name,
                include_command_line_api: None,
                run_immediately: Some(true),
            };
            send(script.into());
        }
        send(page::SetInterceptFileChooserDialogParams::new(!self.options.is_interactive).into());
    }

    fn add_tab(&self, session: &str, target: &Value) -> bool {
        let mut state = self.state.lock();
        if state.tabs.iter().filter(|tab| !tab.closed).count() >= MAX_TABS {
            return false;
        }
        let id = target["targetId"].as_str().unwrap_or_default();
        let opener = state.tabs.iter().position(|tab| target["openerId"] == *tab.target);
        if !state.tabs.is_empty() {
            state.get_or_insert_frame(id).load = LoadState::Requested(Instant::now());
        }
        state.tabs.push(TabState {
            target: id.into(),
            session: session.into(),
            opener,
            url: String::new(),
            previous_url: String::new(),
            load_count: 0,
            closed: false,
            failure_reason: None,
        });
        state.tab_requested_at = None;
        state.activity_count += 1;
        true
    }

    /// Returns the parameters of `Fetch.enable`. Pausing a request costs milliseconds, so scripts
    /// and images are intercepted only if a rule could match them.
    fn build_interception_params(&self) -> fetch::EnableParams {
        let patterns = match self.options.intercept_all_requests {
            true => vec![fetch::RequestPattern::default()],
            false => WRITE_RESOURCE_TYPES
                .map(|kind| fetch::RequestPattern {
                    resource_type: Some(kind),
                    ..Default::default()
                })
                .into(),
        };
        fetch::EnableParams {
            patterns: Some(patterns),
            handle_auth_requests: Some(!self.options.is_interactive),
        }
    }

    /// Returns network conditions that take only the blocked WebSocket URLs offline.
    fn build_socket_conditions(&self) -> Option<network::EmulateNetworkConditionsByRuleParams> {
        let offline = |url_pattern| network::NetworkConditions {
            url_pattern,
            latency: 0.0,
            download_throughput: -1.0,
            upload_throughput: -1.0,
            connection_type: None,
            packet_loss: None,
            packet_queue_length: None,
            packet_reordering: None,
        };
        let conditions: Vec<_> =
            self.policy.get_blocked_socket_patterns().into_iter().map(offline).collect();
        (!conditions.is_empty()).then_some(network::EmulateNetworkConditionsByRuleParams {
            offline: true,
            matched_network_conditions: conditions,
        })
    }

    fn apply_emulation(&self, session: &str, is_tab: bool) {
        let send = |command: CdpCommand| self.connection.send_without_reply(session, command);
        let options = &self.options;
        let screen = &options.screen;
        if is_tab && !options.is_interactive {
            send(screen.to_device_metrics().into());
            send(emulation::SetFocusEmulationEnabledParams::new(true).into());
        }
        if screen.mobile {
            send(emulation::SetTouchEmulationEnabledParams::new(true).into());
        }
        send(screen.to_user_agent_override(&options.locale).into());
        send(emulation::SetLocaleOverrideParams { locale: Some(options.locale.clone()) }.into());
        if let Some(zone) = &options.timezone {
            send(emulation::SetTimezoneOverrideParams::new(zone).into());
        }
        if options.ignore_https_errors {
            send(security::SetIgnoreCertificateErrorsParams::new(true).into());
        }
    }
}
