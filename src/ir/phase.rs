//! How far a program has come. There is one IR, but some of its forms appear only after a certain pass, and others
//! only before one. `verify/phases.rs` checks each promise made here.

/// A phase keeps the promises of those before it. A program enters one even if the optional pass for it is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The only phase that has `Op::CallAt`.
    Lowering,
    /// Calls pass their sites as ordinary arguments.
    Lowered,
    /// The function of each closure, method and callback has the `Linkage` for that use, and only `Internal` ones are
    /// called directly. Earlier, no function has such a linkage, and nothing looks inside a closure.
    EntryPoints,
    /// A tuple or union's cell may change after it is made. Earlier passes rely on these being immutable.
    MutableCells,
    /// Functions may have `TailCalls` constraints.
    SiblingCalls,
    /// Locals and results may be `Storage::Flat`.
    FlatStorage,
    /// Locals may be `Storage::Stack`.
    StackStorage,
    /// No `Try` or `Raise` is left. Calls of the runtime, which no earlier phase makes, raise and catch instead.
    Unwound,
}
