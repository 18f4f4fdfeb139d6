(* Twin of pause.lam. *)

type tree = Leaf | Node of tree * tree

let rec build depth = if depth = 0 then Leaf else Node (build (depth - 1), build (depth - 1))
let rec count = function Leaf -> 0 | Node (left, right) -> 1 + count left + count right

(* The standard library has no monotonic clock. *)
external clock_gettime : (int[@untagged]) -> bytes -> (int[@untagged]) = "native_only" "clock_gettime" [@@noalloc]

let clock_monotonic = 1
let timespec = Bytes.create 16

let nanoseconds () =
  ignore (clock_gettime clock_monotonic timespec);
  (Int64.to_int (Bytes.get_int64_ne timespec 0) * 1_000_000_000) + Int64.to_int (Bytes.get_int64_ne timespec 8)

let () =
  let argument position = int_of_string Sys.argv.(position) in
  let trees = argument 1 and depth = argument 2 and steps = argument 3 in
  let forest = Array.init trees (fun _ -> build depth) in
  let longest = ref 0 in
  for step = 0 to steps - 1 do
    let start = nanoseconds () in
    forest.(step mod trees) <- build depth;
    longest := Int.max !longest (nanoseconds () - start)
  done;
  Printf.printf "%d nodes\n" (Array.fold_left (fun nodes t -> nodes + count t) 0 forest);
  Printf.printf "%d\n" (!longest / 1000)
