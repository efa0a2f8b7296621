//! The reply to a tool call.

#[derive(Default)]
pub struct ToolReply {
    pub text: String,
    /// The image's media type and bytes.
    pub image: Option<(String, Vec<u8>)>,
    pub is_error: bool,
}

impl ToolReply {
    pub fn text(text: String) -> Self {
        ToolReply { text, ..ToolReply::default() }
    }

    pub fn error(reason: &str) -> Self {
        ToolReply { text: format!("Error: {reason}"), image: None, is_error: true }
    }
}
