(* Twin of hello.lam. *)

let () = print_endline "Hello, world"
