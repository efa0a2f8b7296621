//! A CDP command: its method and serialized parameters.

use serde_json::Value;

/// Created from one of chromiumoxide's parameter types with `From`.
pub struct CdpCommand {
    pub method: chromiumoxide::types::MethodId,
    pub params: Value,
}

impl CdpCommand {
    /// Creates a command whose `method` or `params` chromiumoxide's types cannot express.
    pub fn from_raw(method: &'static str, params: Value) -> Self {
        CdpCommand { method: method.into(), params }
    }
}

impl<T: chromiumoxide::Command> From<T> for CdpCommand {
    fn from(params: T) -> Self {
        let method = params.identifier();
        CdpCommand {
            method,
            params: serde_json::to_value(params).expect("CDP parameters are JSON"),
        }
    }
}
