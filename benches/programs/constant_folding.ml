(* Twin of constant_folding.lam. *)

type expr = Const of int | Var of int | Add of expr * expr | Mul of expr * expr

let modulus = 1000003

let rec generate depth seed =
  if depth = 0 then (if seed mod 3 = 0 then Var (seed mod 7) else Const (seed mod 11))
  else
    let left = generate (depth - 1) ((seed * 5 + 1) mod modulus) in
    let right = generate (depth - 1) ((seed * 7 + 2) mod modulus) in
    if depth mod 5 = 3 then Mul (left, right) else Add (left, right)

let rec append_sum e last =
  match e with Add (first, rest) -> Add (first, append_sum rest last) | _ -> Add (e, last)

let rec append_product e last =
  match e with Mul (first, rest) -> Mul (first, append_product rest last) | _ -> Mul (e, last)

let rec reassociate = function
  | Add (a, b) -> append_sum (reassociate a) (reassociate b)
  | Mul (a, b) -> append_product (reassociate a) (reassociate b)
  | e -> e

let rec fold = function
  | Add (a, b) ->
    (match fold a, fold b with
     | Const m, Const n -> Const ((m + n) mod modulus)
     | Const m, Add (Const n, rest) -> Add (Const ((m + n) mod modulus), rest)
     | x, Add ((Const _ as constant), rest) -> Add (constant, Add (x, rest))
     | x, y -> Add (x, y))
  | Mul (a, b) ->
    (match fold a, fold b with
     | Const m, Const n -> Const (m * n mod modulus)
     | Const m, Mul (Const n, rest) -> Mul (Const (m * n mod modulus), rest)
     | x, y -> Mul (x, y))
  | e -> e

let rec evaluate = function
  | Const n -> n
  | Var index -> index + 1
  | Add (a, b) -> (evaluate a + evaluate b) mod modulus
  | Mul (a, b) -> evaluate a * evaluate b mod modulus

let () =
  let depth = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  for round = 1 to rounds do
    let e = generate depth round in
    let before = evaluate e in
    let after = evaluate (fold (reassociate e)) in
    Printf.printf "%d %d\n" before after
  done
