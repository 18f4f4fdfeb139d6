(* Twin of virtual_calls.lam, with records of closures, which OCaml calls faster than the methods of its objects. *)

type shape = { area : unit -> float; grow : float -> unit }

(* A record of floats alone holds them unboxed, where a `ref` would allocate at each assignment. *)
type length = { mutable value : float }

let circle radius =
  let r = { value = radius } in
  { area = (fun () -> Float.pi *. r.value *. r.value); grow = (fun amount -> r.value <- r.value +. amount) }

let square side =
  let s = { value = side } in
  { area = (fun () -> s.value *. s.value); grow = (fun amount -> s.value <- s.value +. amount) }

let triangle base height =
  let h = { value = height } in
  { area = (fun () -> 0.5 *. base *. h.value); grow = (fun amount -> h.value <- h.value +. amount) }

let scaled inner factor =
  { area = (fun () -> factor *. inner.area ()); grow = (fun amount -> inner.grow (amount /. 2.0)) }

let rec make_shape seed =
  let size = float (seed mod 10 + 1) in
  match seed mod 4 with
  | 0 -> circle size
  | 1 -> square size
  | 2 -> triangle size 2.0
  | _ -> scaled (make_shape (seed / 4)) 1.5

let () =
  let count = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let shapes = Array.init count (fun i -> make_shape (i * i mod 1009)) in
  let total = ref 0.0 in
  for _ = 1 to rounds do
    for i = 0 to count - 1 do
      let s = shapes.(i) in
      s.grow 0.0001;
      total := !total +. s.area ()
    done
  done;
  Printf.printf "%.3f\n" (!total /. float rounds)
