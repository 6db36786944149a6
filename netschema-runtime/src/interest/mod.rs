//! Decides which objects each client sees.
//!
//! Objects have attributes, clients have rules, and a [handler](InterestHandler) matches the two. A client sees an
//! object if at least one of the server's [handlers](crate::Server::add_interest) matches it, and all of the server's
//! [filters](crate::Server::add_interest_filter) do. A handler or filter ignores the objects that you have not given
//! to it. An object that every handler ignores is sent to all clients.

mod audience;
mod bitmask;
mod box_tree;
mod explain;
mod grid;
mod handler;
mod handlers;
mod inherit;
mod level;
mod linked;
mod manager;
mod prefilter;
mod priority;
mod propagate;
mod proximity;
mod region;
mod rooms;
mod rules;
mod sink;
mod space;
#[cfg(all(test, feature = "derive"))]
mod tests;
mod viewer;
mod viewpoint;

pub use bitmask::Bitmasks;
pub use explain::Visibility;
pub use handler::{InterestHandler, Matches, Scene};
#[cfg(feature = "edges")]
pub(crate) use handlers::HandlerSpec;
pub(crate) use handlers::{HandlerSetting, Merge, SettingTarget};
pub(crate) use inherit::Inherited;
pub use level::Levels;
pub(crate) use level::Ranking;
pub(crate) use manager::Interest;
pub use priority::{Priorities, Prioritizer};
pub use proximity::{Axes, Proximity};
pub use region::Region;
pub use rooms::Rooms;
#[cfg(feature = "record")]
pub(crate) use sink::ViewSink;
pub(crate) use viewer::ViewScratch;
pub use viewpoint::Viewpoint;
#[cfg(feature = "edges")]
pub(crate) use {inherit::with_leaders, rules::Overrides, rules::edits_of_visible};
