//! The guarantees, the checks that each is made of, and the count of how often each check was made.

use std::cell::Cell;
use std::{fmt, panic};

use netschema_runtime::Tick;

/// Counts a check, and ends the game unless it holds. Make one only where its premise is met, so that the count shows
/// whether it was put to the test.
macro_rules! ensure {
    ($game:expr, $check:expr, $holds:expr, $($detail:tt)+) => {{
        $game.referee.note($check);
        if !$holds {
            $game.referee.fail($check, format_args!($($detail)+));
        }
    }};
}

/// Declares an enum of checks for each guarantee.
macro_rules! guarantees {
    ($($number:literal $guarantee:ident { $($check:ident: $claim:literal,)+ })+) => {
        $(
            #[derive(Clone, Copy)]
            pub enum $guarantee {
                $(#[doc = $claim] $check,)+
            }

            impl From<$guarantee> for Check {
                fn from(check: $guarantee) -> Self {
                    Self { number: $number, place: check as usize }
                }
            }
        )+

        /// Each guarantee's name, and what its checks claim.
        const GUARANTEES: &[(&str, &[&str])] = &[$((stringify!($guarantee), &[$($claim),+])),+];
    };
}

guarantees! {
    1 Converges {
        Settles: "the game settles once writes and faults stop",
        View: "a client ends up with exactly the objects that it may see",
        Values: "a client ends up with the server's values",
        Writes: "the server ends up with each owner's last write, unless that is void",
        Ranks: "each level ends up with its number of objects, and the nearest",
        Pace: "on a perfect link, a moving object is updated at the rate of its level or its own",
        Silence: "state traffic falls to zero",
    }
    2 Whole {
        Copy: "a copy is the server's object at one tick",
        Forward: "a copy never goes back in time",
        Level: "a field beyond its level keeps its last value",
        Batch: "a batch is from one tick, at one level",
        ParentsFirst: "an object arrives after its parent and what it depends on",
        Event: "an event tells what the server had in its tick",
        Write: "the server takes an owner's writes whole, in order, and none that is void",
    }
    3 OnePath {
        NoReplay: "what was lost in an outage is not sent again as it was",
        Held: "a client that is held gets only the outcome",
        Synced: "a client is told that it has everything, once on joining and once after a hold",
    }
    4 Private {
        Object: "an object is sent only as it was in a tick in which it was in view",
        Defaults: "outside its audience, a field reads as its default",
        Wire: "no packet holds a text from outside its client's audience",
    }
    5 IdsAreNeverConfused {
        Object: "no two objects get one id",
        Client: "no two connections get one id",
        Stale: "the id of a destroyed object reaches nothing, whatever is in its slot",
        Ref: "a reference to an absent object keeps its id",
        Target: "a call runs on the object that it was made on",
    }
    6 AnEndHasAReason {
        Reason: "an object ends for the reason that it had",
        LastState: "a destroyed object brings its last state",
        Calls: "an object's calls run between its arrival and its end",
        Readable: "an ended object can be read until the poll after its end",
        Sampled: "an ended object is sampled until the render time passes its end",
        Cache: "a cached object either returns or is evicted",
    }
    7 NothingStarves {
        Budget: "every changed object is sent, while others take more than the budget",
        Large: "a value larger than a packet arrives whole",
        Capacity: "where the link is the limit, at least 70% of it is used and at most 5% is lost",
        Unthrottled: "where the link is not the limit, jitter, delay spikes and loss do not throttle the budget",
    }
    8 Reliable {
        Once: "no call runs twice",
        Runs: "a call runs on each of its recipients",
        Intact: "a call runs with the arguments that it was made with",
        Refusal: "`send` refuses what it must, names the RPC, and accepts the rest",
        Told: "a caller is told of each call that could not run, and of no other",
        Cause: "a failure has the cause that it names",
    }
    9 Unreliable {
        Once: "no call runs twice",
        Input: "the server reads the input that was given for a tick, or a repeat without its pulses",
        Press: "no press is read twice",
    }
    10 CodeOrderIsRunOrder {
        Channel: "one caller's calls on one channel run in the order made",
        Overtaking: "a call on one object runs while an earlier one on another is stalled",
    }
    11 StateFirst {
        FromServer: "a call runs after what the server wrote to its target",
        FromOwner: "a call runs after what its caller wrote to its target",
    }
    12 OutOfViewIsAChoice {
        Drop: "`drop` skips a client that lacks the target",
        Queue: "`queue` runs a call if its target comes into view before it expires, and only then",
        Deliver: "`deliver` runs a call without its target",
        Owner: "an owner has its objects in the foreground",
    }
    13 TheCallerIsKnownAndChecked {
        Caller: "a handler sees who called, and whether that was the owner",
        Time: "a call's tick and view time are not in the future",
        From: "`from` and `on` are enforced",
        Rate: "`rate` and `burst` are enforced",
        Validator: "a call that its validator refuses runs nowhere",
    }
    14 Routing {
        Recipients: "a call runs only where its `to` says",
        Local: "`send` says whether a call runs only locally, and then the server never has it",
        Echo: "a call to all runs on its caller at the next poll",
    }
    15 ARequestEndsOnce {
        Once: "a request has one answer",
        Reply: "a reply is the one that its recipient gave",
        Error: "a request fails only for the cause that it names",
        Disconnect: "a disconnect ends every open request",
        Calm: "a request is answered if nothing is in its way",
    }
    16 AMismatchIsNamed {
        Client: "a client of another build is told the type and the field",
        Server: "the server is told the type and the field",
    }
    17 BadBytesAreHarmless {
        Violator: "only a peer whose bytes are bad is disconnected for a violation",
        Others: "the other clients converge all the same",
    }
    18 SlownessCostsBoundedMemory {
        NoneDropped: "a client's events add up to its objects, however late it polls",
        HeldBack: "a full event queue holds back the server",
        CallQueue: "a flood of calls fills a bounded queue",
        Reason: "each end learns why a connection ended",
        Freed: "a client that leaves is forgotten, and its objects are listed",
    }
    19 TheHostIsAnOrdinaryClient {
        Converges: "a client on the memory link passes the same checks, and converges",
    }
    20 Fresh {
        Controls: "on a clean link, the server reads fresh controls from a second after a stall",
        EveryTick: "it then has an input for every tick",
        Presses: "on a clean link, every press is read",
        RenderTime: "on a clean link, the render time is a little behind the server's from a second after a stall",
        State: "so is the client's copy of an object",
    }
}

const MAX_CHECKS: usize = 8;

/// One of a guarantee's checks.
#[derive(Clone, Copy)]
pub struct Check {
    number: usize,
    place: usize,
}

impl Check {
    pub fn all() -> impl Iterator<Item = Self> {
        let of = |(number, (_, claims)): (_, &(_, &[_]))| (0..claims.len()).map(move |place| Self { number, place });
        (1..).zip(GUARANTEES).flat_map(of)
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, claims) = GUARANTEES[self.number - 1];
        write!(f, "guarantee {}, {name}: {}", self.number, claims[self.place])
    }
}

/// How often each check was made.
#[derive(Debug, Default, PartialEq)]
pub struct Tally([[Cell<u64>; MAX_CHECKS]; GUARANTEES.len()]);

impl Tally {
    fn cell(&self, check: Check) -> &Cell<u64> {
        &self.0[check.number - 1][check.place]
    }

    pub fn of(&self, check: Check) -> u64 {
        self.cell(check).get()
    }

    pub fn add(&mut self, other: &Self) {
        Check::all().for_each(|check| self.cell(check).update(|count| count + other.of(check)));
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Check::all().try_for_each(|check| writeln!(f, "{:>12}  {check:?}", self.of(check)))
    }
}

/// Keeps one game's tally, and ends the game when a check fails.
#[derive(Default)]
pub struct Referee {
    pub tally: Tally,
    pub tick: Tick,
}

impl Referee {
    /// Counts a check that was made, or something that a guarantee says can happen.
    pub fn note(&self, check: impl Into<Check>) {
        self.tally.cell(check.into()).update(|count| count + 1);
    }

    pub fn fail(&self, check: impl Into<Check>, detail: fmt::Arguments<'_>) -> ! {
        // This skips the panic hook: the runner prints the message, with its seed.
        panic::resume_unwind(Box::new(format!("broke {:?}\n    in {}, {detail}", check.into(), self.tick)))
    }
}
