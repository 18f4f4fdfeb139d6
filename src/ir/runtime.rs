//! The functions of the C runtime that the compiler itself calls, and what it knows of each.
//!
//! `tests/runtime_interface.rs` checks the table against the runtime. The standard library reaches the rest of the
//! runtime through `extern` blocks.

use super::Effect;
use crate::types::{IntKind, Type, TypeKind, Types};

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuntimeType {
    Void,
    /// The result of a function that ends the program.
    Never,
    Bool,
    Char,
    Int,
    /// Any signed integer type, which C widens to 64 bits.
    Signed,
    /// Any unsigned integer type, which C widens to 64 bits.
    Unsigned,
    /// C widens an `f32` argument.
    Float,
    F32,
    String,
    Exception,
    /// The `file.lam:line` of a raise.
    Site,
    /// A `Data::CString`, written in place so that a macro can take its size.
    Literal,
    /// Any pointer or reference. As a result, `<void>ptr`.
    Address,
}

impl RuntimeType {
    /// The type of such a result.
    pub fn as_type(self, types: &Types) -> Type {
        match self {
            Self::Void | Self::Never => Type::VOID,
            Self::Bool => Type::BOOL,
            Self::Char => Type::CHAR,
            Self::Int | Self::Signed => Type::INT,
            Self::Unsigned => Type::int(IntKind::U64),
            Self::Float => Type::FLOAT,
            Self::F32 => Type::F32,
            Self::String => Type::STRING,
            Self::Exception => Type::EXN,
            Self::Site | Self::Literal => types.intern(TypeKind::Pointer { target: Type::CHAR, constant: true }),
            Self::Address => types.intern(TypeKind::Pointer { target: Type::VOID, constant: false }),
        }
    }

    /// Whether such a parameter takes an argument of type `ty`.
    pub fn accepts(self, types: &Types, ty: Type) -> bool {
        match self {
            Self::Signed => ty.as_int().is_some_and(|kind| kind.is_signed()),
            Self::Unsigned => ty.as_int().is_some_and(|kind| !kind.is_signed()),
            Self::Float => ty.is_float(),
            Self::Address => types.layout(ty).holds_pointers && !types.is_record(ty),
            _ => ty == self.as_type(types),
        }
    }
}

/// What a function does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Pure,
    /// It makes its result, and so may collect. Otherwise it is pure.
    Allocates,
    Reads,
    Writes,
    /// Another thread may collect meanwhile.
    Waits,
}

#[derive(Clone, Copy, Debug)]
pub struct RuntimeSignature {
    pub c_name: &'static str,
    pub params: &'static [RuntimeType],
    pub result: RuntimeType,
    pub behaviour: Behaviour,
}

/// Defines `RuntimeFunction` from rows of the form `Variant: Behaviour c_name(Param, ...) -> Result;`.
macro_rules! runtime_functions {
    ($($(#[$doc:meta])* $variant:ident: $behaviour:ident $c_name:ident($($param:ident),*) -> $result:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RuntimeFunction {
            $($(#[$doc])* $variant,)*
        }

        impl RuntimeFunction {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn signature(self) -> RuntimeSignature {
                match self {
                    $(Self::$variant => RuntimeSignature {
                        c_name: stringify!($c_name),
                        params: &[$(RuntimeType::$param),*],
                        result: RuntimeType::$result,
                        behaviour: Behaviour::$behaviour,
                    },)*
                }
            }
        }
    };
}

runtime_functions! {
    // Each of these makes an exception pending. The integers are those that `Raising` describes.
    Raise:              Writes    lam_raise(Exception, Site) -> Void;
    RaiseIndex:         Writes    lam_raise_index(Exception, Site, Int, Int) -> Void;
    RaiseBoundedIndex:  Writes    lam_raise_bounded_index(Exception, Site, Int, Int, Int) -> Void;
    RaiseRange:         Writes    lam_raise_range(Exception, Site, Int, Int, Int) -> Void;
    Reraise:            Writes    lam_reraise(Exception, Site) -> Void;

    // Each of these reports an exception that nothing can catch.
    Fail:               Writes    lam_fail(Exception, Site) -> Never;
    FailIndex:          Writes    lam_fail_index(Exception, Site, Int, Int) -> Never;
    FailBoundedIndex:   Writes    lam_fail_bounded_index(Exception, Site, Int, Int, Int) -> Never;
    FailRange:          Writes    lam_fail_range(Exception, Site, Int, Int, Int) -> Never;
    FailPending:        Writes    lam_uncaught() -> Never;

    /// Whether an exception is pending. If so, it notes the calling frame for the report.
    IsRaised:           Writes    lam_raised() -> Bool;
    /// Takes the pending exception.
    Catch:              Writes    lam_catch() -> Exception;

    // What is known of the latest raise: its site, and four words that describe a failed bounds check.
    RaiseSite:          Reads     lam_raise_site() -> Site;
    RaiseDetail:        Reads     lam_raise_detail(Int) -> Int;
    SetDetail:          Writes    lam_set_detail(Int, Int, Int, Int) -> Void;
    SiteString:         Allocates lam_site_string(Site) -> String;
    DetailString:       Allocates lam_detail_string(Int, Int, Int, Int) -> String;
    /// `(exception, what was saved of its raise)`
    RestoreRaise:       Writes    lam_restore_raise(Exception, String) -> Void;

    /// `(whether the standard library asks)`. Only a library's code does.
    StackIsFull:        Writes    lam_stack_is_full(Bool) -> Bool;

    // For the module `Jump`: see `lower/jumps.rs`.
    TakeEscaped:        Writes    lam_take_escaped() -> Exception;
    OpenFinally:        Writes    lam_open_finally() -> Void;
    CloseFinally:       Writes    lam_close_finally() -> Void;

    /// Whether another thread waits to collect.
    MustStop:           Writes    lam_must_stop() -> Bool;
    Stop:               Waits     lam_stop() -> Void;

    // Hints for the C compiler and the processor.
    Unlikely:           Pure      lam_unlikely(Bool) -> Bool;
    ForgetLoads:        Writes    lam_forget_loads() -> Void;
    Prefetch:           Writes    __builtin_prefetch(Address) -> Void;

    /// `(length)`
    NewString:          Allocates lam_new_string(Int) -> String;
    /// `(count, size of each, whether they hold pointers)`
    NewZeroed:          Allocates lam_new_zeroed(Int, Int, Bool) -> Address;
    /// `(whole, offset, part)`: copies the part in, and gives the offset after it.
    StringPut:          Writes    lam_string_put(String, Int, String) -> Int;

    FloatAsWord:        Pure      lam_float_as_word(Float) -> Int;
    WordAsFloat:        Pure      lam_word_as_float(Int) -> Float;
    FloatAbs:           Pure      __builtin_fabs(Float) -> Float;
    F32Abs:             Pure      __builtin_fabsf(F32) -> F32;

    // Comparing and hashing. Here NaN equals itself, and is least. A hash takes a seed first.
    StringEqual:        Reads     lam_string_equal(String, String) -> Bool;
    StringIs:           Reads     lam_string_is(String, Literal) -> Bool;
    StringCompare:      Reads     lam_string_compare(String, String) -> Int;
    SameFloat:          Pure      lam_same_float(Float, Float) -> Bool;
    CompareFloats:      Pure      lam_compare_floats(Float, Float) -> Int;
    HashWord:           Reads     lam_hash_word(Int, Int) -> Int;
    HashFloat:          Reads     lam_hash_float(Int, Float) -> Int;
    HashString:         Reads     lam_hash_string(Int, String) -> Int;

    // Each of these appends to the text, the buffer in which `show` and `print` build their result.
    TextChar:           Writes    lam_text_char(Char) -> Void;
    TextString:         Writes    lam_text_string(String) -> Void;
    TextLiteral:        Writes    lam_text_literal(Literal) -> Void;
    TextQuotedChar:     Writes    lam_text_quoted_char(Char) -> Void;
    TextQuotedString:   Writes    lam_text_quoted_string(String) -> Void;
    TextInt:            Writes    lam_text_int(Signed) -> Void;
    TextUnsigned:       Writes    lam_text_unsigned(Unsigned) -> Void;
    TextFloat:          Writes    lam_text_float(Float) -> Void;
    TextF32:            Writes    lam_text_f32(F32) -> Void;
    TextPointer:        Writes    lam_text_pointer(Address) -> Void;
    /// `(value, digits after the point)`
    TextFixed:          Writes    lam_text_fixed(Float, Int) -> Void;
    TextScientific:     Writes    lam_text_scientific(Float, Int) -> Void;
    /// `(value, bits of its type, bits of a digit)`
    TextBits:           Writes    lam_text_bits(Unsigned, Int, Int) -> Void;

    // Formats. Each of the others changes what has been appended since the text had the length that it takes first.
    TextLength:         Reads     lam_text_length() -> Int;
    TextPlus:           Writes    lam_text_plus(Int) -> Void;
    /// `(start, width, fill, how many halves of the padding go before)`
    TextPad:            Writes    lam_text_pad(Int, Int, Site, Int) -> Void;
    TextPadWithZeros:   Writes    lam_text_pad_with_zeros(Int, Int) -> Void;

    /// Notes that an object is being shown. Gives false if it already is, which means a cycle.
    TextEnter:          Writes    lam_text_enter(Address) -> Bool;
    TextLeave:          Writes    lam_text_leave(Address) -> Void;
}

impl RuntimeFunction {
    pub fn effect(self) -> Effect {
        match self.signature().behaviour {
            Behaviour::Pure | Behaviour::Allocates => Effect::None,
            Behaviour::Reads => Effect::Reads,
            Behaviour::Writes | Behaviour::Waits => Effect::Writes,
        }
    }

    pub fn may_collect(self) -> bool {
        matches!(self.signature().behaviour, Behaviour::Allocates | Behaviour::Waits)
    }

    pub fn uses_thread(self) -> bool {
        use RuntimeFunction::*;
        let compares = matches!(self, StringEqual | StringIs | StringCompare | HashWord | HashFloat | HashString);
        let is_apart = matches!(self, ForgetLoads | Prefetch | StackIsFull);
        self.signature().behaviour != Behaviour::Pure && !compares && !is_apart
    }

    /// Whether it raises, tests for or takes the pending exception, as only `passes::unwinding` may.
    pub fn is_for_unwinding(self) -> bool {
        use RuntimeFunction::*;
        let raises = matches!(self, Raise | RaiseIndex | RaiseBoundedIndex | RaiseRange | Reraise);
        raises || matches!(self, Fail | FailIndex | FailBoundedIndex | FailRange | FailPending | IsRaised | Catch)
    }

    pub fn never_returns(self) -> bool {
        self.signature().result == RuntimeType::Never
    }
}
