//! The items that the integration tests use. Everything else is private to the crate, so that the
//! compiler reports dead code.

pub mod browser {
    pub use crate::browser::{Browser, find_executable, find_headed_executable};
    pub mod extension {
        pub use crate::browser::extension::{ExtensionChannel, accept_connection};
    }
}
pub mod failure {
    pub use crate::failure::ExitStatus;
}
pub mod guard {
    pub use crate::guard::{BlockingProxy, DISABLED_FEATURES, FENCE_RULE, build_launch_flags};
}
pub mod lab {
    pub use crate::lab::{
        Bug, EMAIL, Order, PASSWORD, Product, ShopVariant, build_router, build_variant_router,
        load_products,
    };
}
pub mod ml {
    pub use crate::ml::Embedder;
}
pub mod output {
    pub use crate::output::{OutputCollector, WrittenFiles};
}
pub mod page {
    pub use crate::page::{LocatorHints, NodeAttributes, Page};
}
pub mod runner {
    pub mod app {
        pub use crate::runner::app::App;
    }
    pub mod load {
        pub use crate::runner::load::{Overrides, load_scenario};
    }
}
pub mod scenario {
    pub use crate::scenario::*;
}
pub mod session {
    pub use crate::session::{Authorization, Session, SessionOptions, StepError, list_devices};
}
pub mod tls {
    pub use crate::tls::install_crypto_provider;
}
pub mod trace {
    pub use crate::trace::*;
}
