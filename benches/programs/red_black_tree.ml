(* Twin of examples/red_black_tree.lam. Keys are fixed as integers, to spare OCaml its polymorphic comparison. *)

type colour = Red | Black
type 'v tree = Leaf | Node of colour * 'v tree * int * 'v * 'v tree

let balance_left left key value right =
  match left with
  | Node (Red, Node (Red, a, xk, xv, b), yk, yv, c) | Node (Red, a, xk, xv, Node (Red, b, yk, yv, c)) ->
    Node (Red, Node (Black, a, xk, xv, b), yk, yv, Node (Black, c, key, value, right))
  | _ -> Node (Black, left, key, value, right)

let balance_right left key value right =
  match right with
  | Node (Red, Node (Red, b, yk, yv, c), zk, zv, d) | Node (Red, b, yk, yv, Node (Red, c, zk, zv, d)) ->
    Node (Red, Node (Black, left, key, value, b), yk, yv, Node (Black, c, zk, zv, d))
  | _ -> Node (Black, left, key, value, right)

let rec insert_below t (key : int) value =
  match t with
  | Leaf -> Node (Red, Leaf, key, value, Leaf)
  | Node (Red, left, k, v, right) ->
    if key < k then Node (Red, insert_below left key value, k, v, right)
    else if key > k then Node (Red, left, k, v, insert_below right key value)
    else Node (Red, left, key, value, right)
  | Node (Black, left, k, v, right) ->
    if key < k then balance_left (insert_below left key value) k v right
    else if key > k then balance_right left k v (insert_below right key value)
    else Node (Black, left, key, value, right)

let insert t key value =
  match insert_below t key value with
  | Node (Red, left, k, v, right) -> Node (Black, left, k, v, right)
  | root -> root

let rec fold t start combine =
  match t with
  | Leaf -> start
  | Node (_, left, key, value, right) -> fold right (combine (fold left start combine) key value) combine

let rec black_height = function
  | Leaf -> 0
  | Node (Red, left, _, _, _) -> black_height left
  | Node (Black, left, _, _, _) -> 1 + black_height left

let () =
  let count = int_of_string Sys.argv.(1) and keep = int_of_string Sys.argv.(2) in
  let t = ref Leaf and versions = ref [] in
  for key = 1 to count do
    t := insert !t key (key mod 10 = 0);
    if keep > 0 && key mod keep = 0 then versions := !t :: !versions
  done;
  let marked = fold !t 0 (fun sum _ is_marked -> if is_marked then sum + 1 else sum) in
  Printf.printf "%d of %d keys are marked; black height %d\n" marked count (black_height !t);
  let heights = List.fold_left (fun sum version -> sum + black_height version) 0 !versions in
  Printf.printf "%d versions kept; their black heights add up to %d\n" (List.length !versions) heights
