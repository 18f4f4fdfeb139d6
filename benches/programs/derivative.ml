(* Twin of examples/derivative.lam. *)

type expr = Const of int | X | Add of expr * expr | Mul of expr * expr | Pow of expr * expr | Ln of expr

let rec add a b =
  match a, b with
  | Const m, Const n -> Const (m + n)
  | Const 0, e | e, Const 0 -> e
  | _, Const _ -> add b a
  | Const m, Add (Const n, rest) -> add (Const (m + n)) rest
  | _, Add ((Const _ as constant), rest) -> add constant (add a rest)
  | Add (first, rest), _ -> add first (add rest b)
  | _ -> Add (a, b)

let rec mul a b =
  match a, b with
  | Const m, Const n -> Const (m * n)
  | Const 0, _ | _, Const 0 -> Const 0
  | Const 1, e | e, Const 1 -> e
  | _, Const _ -> mul b a
  | Const m, Mul (Const n, rest) -> mul (Const (m * n)) rest
  | _, Mul ((Const _ as constant), rest) -> mul constant (mul a rest)
  | Mul (first, rest), _ -> mul first (mul rest b)
  | _ -> Mul (a, b)

let pow base = function Const 0 -> Const 1 | Const 1 -> base | exponent -> Pow (base, exponent)

let rec derive e =
  match e with
  | Const _ -> Const 0
  | X -> Const 1
  | Add (f, g) -> add (derive f) (derive g)
  | Mul (f, g) -> add (mul f (derive g)) (mul g (derive f))
  | Pow (f, g) -> add (mul (mul g (derive f)) (pow f (add g (Const (-1))))) (mul (mul e (Ln f)) (derive g))
  | Ln f -> mul (derive f) (pow f (Const (-1)))

let rec leaves = function
  | Const _ | X -> 1
  | Add (f, g) | Mul (f, g) | Pow (f, g) -> leaves f + leaves g
  | Ln f -> leaves f

let rec text = function
  | Const n -> string_of_int n
  | X -> "x"
  | Add (f, g) -> "(" ^ text f ^ " + " ^ text g ^ ")"
  | Mul (f, g) -> text f ^ " * " ^ text g
  | Pow (f, g) -> text f ^ "^" ^ text g
  | Ln f -> "ln(" ^ text f ^ ")"

let () =
  let e = ref (Pow (X, X)) in
  for order = 1 to int_of_string Sys.argv.(1) do
    e := derive !e;
    let size = leaves !e in
    if size <= 20 then Printf.printf "%d: %s\n" order (text !e) else Printf.printf "%d: %d leaves\n" order size
  done
