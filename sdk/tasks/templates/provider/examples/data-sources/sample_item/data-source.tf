data "sample_item" "found" {
  name = "first"
}

output "item_id" {
  value = data.sample_item.found.id
}
